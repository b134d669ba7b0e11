// From a tile back to memory.
#pragma once

#include <algorithm>

#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

template <class T, size_t Channels>
PHYTOSPEC_INLINE void store_few(const T* __restrict tile, T* __restrict rows) {
  for (size_t lane = 0; lane < kLanes<T>; ++lane) {  // The compiler makes shuffles of this.
    for (size_t channel = 0; channel < Channels; ++channel)
      rows[lane * Channels + channel] = tile[channel * kLanes<T> + lane];
  }
}

// Writes one row of `channels` values for each pixel.
template <class T>
void store(const T* tile, size_t channels, size_t count, T* rows) {
  if (count == kLanes<T> && channels == 1) return store_few<T, 1>(tile, rows);
  if (count == kLanes<T> && channels == 2) return store_few<T, 2>(tile, rows);
  if (count == kLanes<T> && channels == 3) return store_few<T, 3>(tile, rows);
  // For a few pixels or a few channels, copying values one by one beats transposing squares.
  const bool by_squares = channels >= kWidth<T>;
  const T* next = rows + kLanes<T> * channels;
  size_t pixel = 0;
  for (; by_squares && pixel + kWidth<T> / 4 < count; pixel += kWidth<T>) {
    const size_t last = std::min(kWidth<T>, count - pixel) - 1;
    for (size_t done = 0; done < channels; done += kWidth<T>) {
      const size_t channel = std::min(done, channels - kWidth<T>);
      Vector<T> square[kWidth<T>];
      PHYTOSPEC_UNROLL
      for (size_t row = 0; row < kWidth<T>; ++row) {
        square[row] = read<Vector<T>>(tile + (channel + row) * kLanes<T> + pixel);
      }
      transpose<T>(square);
      PHYTOSPEC_UNROLL
      for (size_t row = 0; row < kWidth<T>; ++row) {
        __builtin_prefetch(next += kWidth<T>, 1, 2);
        if (row <= last) write(rows + (pixel + row) * channels + channel, square[row]);
      }
    }
  }
  if (by_squares) {
    for (; pixel < count; ++pixel) {
      for (size_t channel = 0; channel < channels; ++channel) {
        rows[pixel * channels + channel] = tile[channel * kLanes<T> + pixel];
      }
    }
    return;
  }
  for (size_t channel = 0; channel < channels; ++channel) {
    for (size_t lane = 0; lane < count; ++lane) {
      rows[lane * channels + channel] = tile[channel * kLanes<T> + lane];
    }
  }
}

template <class T>
void accumulate(const T* tile, size_t channels, T* sums, T* counts) {
  const Lanes<T>* values = as_lanes(tile);
  for (size_t channel = 0; channel < channels; ++channel) {
    // Only a finite value times zero is zero.
    as_lanes(sums)[channel] +=
        values[channel].map([](Vector<T> v) { return v * 0 == 0 ? v : Vector<T>{}; });
    as_lanes(counts)[channel] +=
        values[channel].map([](Vector<T> v) { return v * 0 == 0 ? splat(T(1)) : Vector<T>{}; });
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA
