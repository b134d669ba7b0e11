// Matrix products of tiles and channels. The tiles' values lie in panels, as
// [block of channels][tile][channel], so that every step in an inner loop is a constant.
#pragma once

#include <algorithm>

#include "convolution/filter.hpp"
#include "simd/vector.hpp"

namespace phytospec::PHYTOSPEC_ISA::convolution {

using Floats = Vector<float>;
constexpr size_t kChannels = kWidth<float>;
constexpr size_t kVectors = kChannelBlock / kChannels;
constexpr size_t kPanel = kTilesAtOnce * kChannelBlock;
constexpr size_t kRows = std::min<size_t>(kTilesAtOnce, (kManyRegisters ? 24 : 12) / kVectors);
constexpr size_t kSummedInputs = (kManyRegisters ? 16 : 8) / kVectors;

constexpr size_t in_panels(size_t tile, size_t channel) {
  return channel / kChannelBlock * kPanel + tile * kChannelBlock + channel % kChannelBlock;
}

// Within one term's weights, of so many inputs.
constexpr size_t in_weights(size_t input, size_t output, size_t inputs) {
  return (output / kChannelBlock * inputs + input) * kChannelBlock + output % kChannelBlock;
}

PHYTOSPEC_INLINE void add_to(float* to, Floats value) { write(to, read<Floats>(to) + value); }

// A block of channels for each of several rows, in registers.
template <size_t Rows>
struct Sums {
  Floats values[Rows][kVectors];

  template <class Visit>
  PHYTOSPEC_INLINE void for_each(Visit visit) {
    PHYTOSPEC_UNROLL
    for (size_t row = 0; row < Rows; ++row) {
      PHYTOSPEC_UNROLL
      for (size_t part = 0; part < kVectors; ++part)
        visit(row, part * kChannels, values[row][part]);
    }
  }

  // Each row gains its own factor times the block.
  template <size_t Step>
  PHYTOSPEC_INLINE void add(const float* factors, const float* block) {
    for_each([=](size_t row, size_t at, Floats& sum) __attribute__((always_inline)) {
      sum += factors[row * Step] * read<Floats>(block + at);
    });
  }
};

// products = values @ weights, for panels of `inputs` and of `outputs` channels.
inline void multiply(const float* values, const float* weights, size_t tiles, size_t inputs,
                     size_t outputs, float* products) {
  for (size_t out = 0; out < outputs; out += kChannelBlock) {
    for (size_t tile = 0; tile < tiles; tile += kRows) {
      Sums<kRows> sums{};
      const float* block = weights + out * inputs;
      for (size_t in = 0; in < inputs; in += kChannelBlock) {
        const float* factors = values + in_panels(tile, in);
        const float* end = factors + std::min(kChannelBlock, inputs - in);
        _Pragma("GCC unroll 4") for (; factors != end; ++factors, block += kChannelBlock) {
          sums.add<kChannelBlock>(factors, block);
        }
      }
      float* to = products + in_panels(tile, out);
      sums.for_each([=](size_t row, size_t at, Floats& sum) __attribute__((always_inline)) {
        write(to + row * kChannelBlock + at, sum);
      });
    }
  }
}

// by_weights += values.T @ by_products
inline void add_outer_products(const float* values, const float* by_products, size_t tiles,
                               size_t inputs, size_t outputs, float* by_weights) {
  for (size_t out = 0; out < outputs; out += kChannelBlock) {
    for (size_t in = 0; in < inputs; in += kSummedInputs) {
      float* to = by_weights + in_weights(in, out, in_whole_blocks(inputs));
      const float* factors = values + in_panels(0, in);
      const float* block = by_products + in_panels(0, out);
      Sums<kSummedInputs> sums{};
      _Pragma("GCC unroll 4") for (size_t at = 0; at < tiles * kChannelBlock; at += kChannelBlock) {
        sums.add<1>(factors + at, block + at);
      }
      sums.for_each([=](size_t row, size_t at, Floats& sum) __attribute__((always_inline)) {
        add_to(to + row * kChannelBlock + at, sum);
      });
    }
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA::convolution
