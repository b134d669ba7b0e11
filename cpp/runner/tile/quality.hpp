// What the quality checks take from a tile: its largest stored value, and a few sums of its bands.
#pragma once

#include <algorithm>
#include <utility>

#include "runner/layout.hpp"
#include "runner/quality.hpp"
#include "runner/tile/lanes.hpp"
#include "runner/tile/load.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// The largest of runs of neighbouring values, or 0. NaN is passed over.
template <class Stored, size_t Count>
class Largest {
 public:
  PHYTOSPEC_INLINE void add(const std::byte* first, size_t count) {
    if (count < Count) {
      for (size_t at = 0; at < count; ++at) {
        rest_ = std::max(rest_, read<Stored>(first + at * sizeof(Stored)));
      }
      return;
    }
    for (size_t at = 0; at < count; at += Count) {
      const auto values = read<Values>(first + std::min(at, count - Count) * sizeof(Stored));
      // Two take turns, since each comparison waits for the one before it.
      most_ = std::exchange(other_, values > most_ ? values : most_);
    }
  }

  [[nodiscard]] PHYTOSPEC_INLINE Stored value() const {
    Stored lanes[Count];
    const Values both = other_ > most_ ? other_ : most_;
    std::memcpy(lanes, &both, sizeof lanes);
    Stored most = rest_;
    for (const Stored lane : lanes) most = std::max(most, lane);
    return most;
  }

 private:
  using Values = typename VectorOf<Stored, Count>::type;
  Values most_{};
  Values other_{};
  Stored rest_{};
};

template <class T, class Stored>
Stored largest_in_tile(const StoredTile<T>& pixels) {
  constexpr ptrdiff_t kSize = sizeof(Stored);
  const Layout& layout = pixels.layout;
  Largest<Stored, std::min(kLanes<T>, kWidth<Stored>)> largest;
  if (layout.sample_stride == kSize && pixels.count == kLanes<T>) {
    for (const ptrdiff_t band : layout.band_offsets) largest.add(pixels.first + band, kLanes<T>);
    return largest.value();
  }
  if (layout.is_dense(kSize)) {
    largest.add(pixels.first, pixels.count * layout.band_offsets.size());
    return largest.value();
  }
  for (const BandRun run : layout.runs) {
    const ptrdiff_t* bands = layout.band_offsets.data() + run.first;
    const std::byte* pixel = pixels.first;
    for (size_t lane = 0; lane < pixels.count; ++lane, pixel += layout.sample_stride) {
      if (layout.band_stride == kSize) {
        largest.add(pixel + bands[run.step > 0 ? 0 : run.count - 1], run.count);
      } else {
        for (size_t band = 0; band < run.count; ++band) largest.add(pixel + bands[band], 1);
      }
    }
  }
  return largest.value();
}

inline void raise_to(std::atomic<float>& top, float value) {
  float known = top.load(std::memory_order_relaxed);
  while (value > known && !top.compare_exchange_weak(known, value)) {
  }
}

template <class T>
void note_peaks(const StoredTile<T>& pixels, std::atomic<float>& top, float* peaks) {
  const Layout& layout = pixels.layout;
  visit(layout.type, [&](auto zero) {
    using Stored = decltype(zero);
    const auto most = largest_in_tile<T, Stored>(pixels);
    if (static_cast<float>(most) < top) return;
    const Stored no_data = layout.no_data ? read<Stored>(layout.no_data->data()) : zero;
    if (!is_ceiling(static_cast<double>(most)) && (most != no_data || most == 0)) {
      raise_to(top, static_cast<float>(most));
      for (size_t lane = 0; lane < pixels.count; ++lane) {
        peaks[lane] = std::max(peaks[lane], static_cast<float>(most));
      }
      return;
    }
    const std::byte* pixel = pixels.first;
    for (size_t lane = 0; lane < pixels.count; ++lane, pixel += layout.sample_stride) {
      Stored peak = zero;
      for (const ptrdiff_t band : layout.band_offsets) {
        const auto value = read<Stored>(pixel + band);
        if (value != no_data) peak = std::max(peak, value);
      }
      raise_to(top, static_cast<float>(peak));
      peaks[lane] = std::max(peaks[lane], static_cast<float>(peak));
    }
  });
}

template <class T, class Bands>
PHYTOSPEC_INLINE void add_taps(const std::vector<Tap<T>>& taps, Bands in, Lanes<T>* sums) {
  for (auto tap = taps.begin(); tap != taps.end();) {
    const size_t input = tap->input;
    Lanes<T> sum{};
    for (; tap != taps.end() && tap->input == input; ++tap) sum += in[tap->band] * tap->weight;
    sums[input] += sum;
  }
}

template <class T>
void inspect(const std::vector<Tap<T>>& taps, const SeenTile<T>& seen, T* sums,
             std::atomic<float>& top, float* peaks) {
  if (!seen.largest || *seen.largest >= top) note_peaks(seen.stored, top, peaks);
  if (!seen.largest) {
    add_taps(taps, as_lanes(seen.loaded), as_lanes(sums));
  } else if constexpr (std::is_same_v<T, float>) {
    PlanarCounts::Counts unused{};
    add_taps(taps, PlanarCounts(seen.stored, &unused), as_lanes(sums));
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA
