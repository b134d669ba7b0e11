// The kernels of `NormKernels`.
#pragma once

#include <algorithm>

#include "convolution/lines.hpp"
#include "convolution/norm.hpp"

namespace phytospec::PHYTOSPEC_ISA::convolution {

// Calls `use(place, channel, value - centre, the result before ReLU)` with each vector.
template <class Use>
PHYTOSPEC_INLINE void for_each_normalised(const NormRows rows, Use use) {
  for (size_t first = 0; first < rows.rows * rows.channels; first += rows.channels) {
    for (size_t channel = 0; channel < rows.channels; channel += kChannels) {
      const Floats centred =
          read<Floats>(rows.values + first + channel) - read<Floats>(rows.centre + channel);
      use(first + channel, channel, centred,
          centred * read<Floats>(rows.gain + channel) + read<Floats>(rows.bias + channel));
    }
  }
}

PHYTOSPEC_INLINE Floats through(bool relu, Floats result, const float* by_result) {
  return relu ? (result > 0 ? read<Floats>(by_result) : Floats{}) : read<Floats>(by_result);
}

inline void sum_rows(const NormRows& rows, const float* by_results, float* sums) {
  const size_t channels = rows.channels;
  const bool relu = rows.relu;
  for (size_t block = 0; block < channels; block += kChannelBlock) {
    Floats plain[kVectors]{};
    Floats crossed[kVectors]{};
    for (size_t first = block; first < rows.rows * channels; first += channels) {
      PHYTOSPEC_UNROLL
      for (size_t part = 0; part < kVectors; ++part) {
        const size_t at = part * kChannels;
        const Floats centred =
            read<Floats>(rows.values + first + at) - read<Floats>(rows.centre + block + at);
        const Floats result =
            centred * read<Floats>(rows.gain + block + at) + read<Floats>(rows.bias + block + at);
        const Floats own =
            by_results == nullptr ? centred : through(relu, result, by_results + first + at);
        plain[part] += own;
        crossed[part] += own * centred;
      }
    }
    write(sums + block, plain);
    write(sums + channels + block, crossed);
  }
}

inline void normalise_rows(const NormRows& rows, float* results) {
  const Floats floor = floor_of(rows.relu);
  for_each_normalised(rows, [=](size_t at, size_t, Floats, Floats result) {
    write(results + at, larger(floor, result));
  });
}

inline void normalise_rows_back(const NormRows& rows, const float* by_results, const float* shared,
                                float* by_values) {
  for_each_normalised(rows, [=](size_t at, size_t channel, Floats centred, Floats result) {
    const Floats common =
        read<Floats>(shared + channel) + centred * read<Floats>(shared + rows.channels + channel);
    write(by_values + at, (through(rows.relu, result, by_results + at) - common) *
                              read<Floats>(rows.gain + channel));
  });
}

}  // namespace phytospec::PHYTOSPEC_ISA::convolution
