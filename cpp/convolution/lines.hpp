// Filling a line of a strip, as `LineSource` defines it, and the gradients of that.
#pragma once

#include <algorithm>

#include "convolution/products.hpp"

namespace phytospec::PHYTOSPEC_ISA::convolution {

PHYTOSPEC_INLINE Floats larger(Floats a, Floats b) { return a > b ? a : b; }

PHYTOSPEC_INLINE Floats floor_of(bool relu) {
  return splat(relu ? 0 : -std::numeric_limits<float>::infinity());
}

// Calls `use(place in the line, in a line of twice the scale, in one of half the scale)`.
template <class Use>
PHYTOSPEC_INLINE void for_each_vector(const LineSource& source, Use use) {
  const size_t channels = source.channels;
  const size_t odd = source.starts_odd ? 1 : 0;
  for (size_t sample = 0, samples = source.samples; sample < samples; ++sample) {
    for (size_t block = 0; block < channels; block += kChannelBlock) {
      PHYTOSPEC_UNROLL
      for (size_t part = 0; part < kVectors; ++part) {
        const size_t at = block + part * kChannels;
        use(sample * channels + at, 2 * sample * channels + at, (sample + odd) / 2 * channels + at);
      }
    }
  }
}

inline void fill_line(const LineSource& source, float* line) {
  const float* values = source.values;
  const float* below = source.below;
  const float* coarse = source.coarse;
  const size_t right = source.channels;
  if (below != nullptr) {
    for_each_vector(source, [=](size_t at, size_t fine, size_t) {
      write(line + at,
            larger(larger(read<Floats>(values + fine), read<Floats>(values + fine + right)),
                   larger(read<Floats>(below + fine), read<Floats>(below + fine + right))));
    });
  } else if (coarse != nullptr) {
    for_each_vector(source, [=](size_t at, size_t, size_t half) {
      write(line + at, read<Floats>(values + at) + read<Floats>(coarse + half));
    });
  } else {
    std::copy_n(values, source.samples * source.channels, line);
  }
}

inline void fill_line_back(const LineSource& source, const float* by_line, float* by_values,
                           float* by_coarse) {
  const float* values = source.values;
  if (source.below != nullptr) {
    const size_t down = source.below - values;
    const size_t corners[4] = {0, source.channels, down, down + source.channels};
    for_each_vector(source, [=](size_t at, size_t fine, size_t) {
      auto top = read<Floats>(values + fine);
      for (const size_t corner : corners) top = larger(top, read<Floats>(values + fine + corner));
      auto gradient = read<Floats>(by_line + at);
      for (const size_t corner : corners) {  // The first that is the largest gets it.
        const Floats own = read<Floats>(values + fine + corner) == top ? gradient : Floats{};
        write(by_values + fine + corner, own);
        gradient -= own;
      }
    });
    return;
  }
  std::copy_n(by_line, source.samples * source.channels, by_values);
  if (source.coarse == nullptr) return;
  for_each_vector(source, [=](size_t at, size_t, size_t half) {
    add_to(by_coarse + half, read<Floats>(by_line + at));
  });
}

}  // namespace phytospec::PHYTOSPEC_ISA::convolution
