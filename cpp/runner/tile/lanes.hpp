// One band of a tile. Each lane is a pixel, so sums over bands need no shuffles, and no pixel can
// affect another.
#pragma once

#include "simd/vector.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// Two vectors, so that every weight that is loaded serves two independent chains of additions.
constexpr size_t kParts = 2;

template <class T>
constexpr size_t kLanes = kParts * kWidth<T>;

template <class T>
struct [[gnu::may_alias]] Lanes {
  Vector<T> part[kParts];

  PHYTOSPEC_INLINE Lanes operator+(const Lanes& other) const {
    return {{part[0] + other.part[0], part[1] + other.part[1]}};
  }
  PHYTOSPEC_INLINE Lanes operator-(const Lanes& other) const {
    return {{part[0] - other.part[0], part[1] - other.part[1]}};
  }
  PHYTOSPEC_INLINE Lanes operator*(const Lanes& other) const {
    return {{part[0] * other.part[0], part[1] * other.part[1]}};
  }
  PHYTOSPEC_INLINE Lanes operator+(T value) const { return {{part[0] + value, part[1] + value}}; }
  PHYTOSPEC_INLINE Lanes operator-(T value) const { return {{part[0] - value, part[1] - value}}; }
  PHYTOSPEC_INLINE Lanes operator*(T value) const { return {{part[0] * value, part[1] * value}}; }
  PHYTOSPEC_INLINE void operator+=(const Lanes& other) { set(*this + other); }

  // Plain assignment copies in 16-byte pieces on GCC, which stalls the next whole-vector load.
  PHYTOSPEC_INLINE void set(const Lanes& other) {
    part[0] = other.part[0];
    part[1] = other.part[1];
  }

  template <class Function>
  [[nodiscard]] PHYTOSPEC_INLINE Lanes map(Function function) const {
    return {{function(part[0]), function(part[1])}};
  }
};

// A stage's inputs. Only the first `count` lanes hold pixels.
template <class T>
struct Tile {
  Lanes<T>* rows;
  size_t count;
};

template <class T>
Lanes<T>* as_lanes(T* tile) {
  return reinterpret_cast<Lanes<T>*>(tile);
}

template <class T>
const Lanes<T>* as_lanes(const T* tile) {
  return reinterpret_cast<const Lanes<T>*>(tile);
}

// The sum of term(band), in four chains to hide the latency of addition.
template <class T, class Term>
PHYTOSPEC_INLINE Lanes<T> sum_over(size_t bands, const Term& term) {
  Lanes<T> sums[4]{};
  size_t band = 0;
  for (; band + 4 <= bands; band += 4) {
    PHYTOSPEC_UNROLL
    for (size_t chain = 0; chain < 4; ++chain) sums[chain] += term(band + chain);
  }
  for (; band < bands; ++band) sums[0] += term(band);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// 0 for a pixel whose bands are all finite, and NaN for any other.
template <class T>
PHYTOSPEC_INLINE Lanes<T> zero_if_finite(const Lanes<T>* tile, size_t bands) {
  return sum_over<T>(bands, [&](size_t band) { return tile[band] * T{0}; });
}

}  // namespace phytospec::PHYTOSPEC_ISA
