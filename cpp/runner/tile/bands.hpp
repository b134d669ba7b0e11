// Two ways to walk over bands, so that one kernel serves a tile and a single stored spectrum.
// A term takes the values and `here`, with which `here(weights)` gives those values' weights.
#pragma once

#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// Each lane is a pixel, and each step one band.
template <class T>
class TileBands {
 public:
  TileBands(Lanes<T>* tile, size_t count) : tile_(tile), count_(count) {}

  [[nodiscard]] PHYTOSPEC_INLINE Lanes<T> middle() const {
    return {{tile_[count_ / 2].part[0], tile_[count_ / 2].part[1]}};
  }

  template <class Term>
  [[nodiscard]] PHYTOSPEC_INLINE Lanes<T> sum(const Term& term) const {
    return sum_over<T>(count_, [&](size_t band) { return at(band, term); });
  }

  template <class Term>
  PHYTOSPEC_INLINE void replace(const Term& term) {
    for (size_t band = 0; band < count_; ++band) tile_[band].set(at(band, term));
  }

 private:
  template <class Term>
  [[nodiscard]] PHYTOSPEC_INLINE Lanes<T> at(size_t band, const Term& term) const {
    return term(tile_[band], [band](const T* weights) { return weights[band]; });
  }

  Lanes<T>* tile_;
  size_t count_;
};

// One spectrum of at least kLanes<T> bands. Each lane is a band, and the last step overlaps the one
// before. It reads `in` until its first `replace`, and `out` from then on. They may be the same.
template <class T>
class RowBands {
 public:
  RowBands(const T* in, T* out, size_t count) : in_(in), out_(out), count_(count) {}

  [[nodiscard]] PHYTOSPEC_INLINE Lanes<T> middle() const { return everywhere(in_[count_ / 2]); }

  template <class Term>
  [[nodiscard]] PHYTOSPEC_INLINE Lanes<T> sum(const Term& term) const {
    const Lanes<T> whole =
        sum_over<T>(count_ / kLanes<T>, [&](size_t step) { return at(step * kLanes<T>, term); });
    const Lanes<T> last = at(count_ - kLanes<T>, term);
    const auto repeated = static_cast<T>(kLanes<T> - count_ % kLanes<T>);
    Vector<T> total = whole.part[0] + whole.part[1];
    total += lane_numbers<T>() >= repeated ? last.part[0] : Vector<T>{};
    total += lane_numbers<T>() >= repeated - T{kWidth<T>} ? last.part[1] : Vector<T>{};
    return everywhere(sum_of_lanes<T>(total));
  }

  template <class Term>
  PHYTOSPEC_INLINE void replace(const Term& term) {
    const size_t last_band = count_ - kLanes<T>;
    const Lanes<T> last = at(last_band, term);
    for (size_t band = 0; band < last_band; band += kLanes<T>) put(band, at(band, term));
    put(last_band, last);
    in_ = out_;
  }

 private:
  static PHYTOSPEC_INLINE Lanes<T> everywhere(T value) { return {{splat(value), splat(value)}}; }

  static PHYTOSPEC_INLINE Lanes<T> get(const T* from) {
    return {{read<Vector<T>>(from), read<Vector<T>>(from + kWidth<T>)}};
  }

  PHYTOSPEC_INLINE void put(size_t band, const Lanes<T>& values) const {
    write(out_ + band, values.part[0]);
    write(out_ + band + kWidth<T>, values.part[1]);
  }

  template <class Term>
  [[nodiscard]] PHYTOSPEC_INLINE Lanes<T> at(size_t band, const Term& term) const {
    return term(get(in_ + band), [band](const T* weights) { return get(weights + band); });
  }

  const T* in_;
  T* out_;
  size_t count_;
};

}  // namespace phytospec::PHYTOSPEC_ISA
