// An `ImageLayer` and its gradients. A vector holds several channels of one pixel.
#pragma once

#include <algorithm>

#include "context/layer.hpp"
#include "simd/vector.hpp"

namespace phytospec::PHYTOSPEC_ISA {
namespace image_layer {

using Floats = Vector<float>;
constexpr size_t kChannels = kWidth<float>;
constexpr size_t kRun = kManyRegisters ? 16 : 10;  // Places whose sums stay in registers.
constexpr size_t kSummedInputs = kManyRegisters ? 8 : 4;
constexpr size_t kPlacesAtOnce = 192;

PHYTOSPEC_INLINE Floats larger(Floats a, Floats b) { return a > b ? a : b; }

// `value(line, sample, channel)` gives a vector of an image with `lines`. The planes get the lines
// from `first`, and one more at each end.
template <class Value>
PHYTOSPEC_INLINE void fill(const Planes& planes, size_t first, size_t lines, const Value& value) {
  for (size_t block = 0; block < planes.blocks(); ++block) {
    for (size_t row = 0; row < planes.lines + 2; ++row) {
      float* to = planes.at(block, row * planes.stride());
      const size_t line = first + row - 1;  // It wraps around above the image.
      std::fill_n(to, kChannelBlock * (line < lines ? 1 : planes.stride()), 0.0F);
      for (size_t sample = 0; line < lines && sample < planes.samples; ++sample) {
        to += kChannelBlock;
        PHYTOSPEC_UNROLL
        for (size_t at = 0; at < kChannelBlock; at += kChannels)
          write(to + at, value(line, sample, block * kChannelBlock + at));
      }
    }
    std::fill_n(planes.at(block, planes.places() - Planes::kSpare), Planes::kSpare * kChannelBlock,
                0.0F);
  }
}

inline void fill_inputs(const ImageLayer& layer, size_t first, const Planes& planes) {
  const size_t channels = layer.inputs;
  const size_t row = layer.samples * channels;
  const float* image = layer.image;
  const float* coarse = layer.coarse;
  if (layer.pools) {
    fill(planes, first, layer.lines, [=](size_t line, size_t sample, size_t channel) {
      const float* top = image + 4 * line * row + 2 * sample * channels + channel;
      const float* bottom = top + 2 * row;
      return larger(larger(read<Floats>(top), read<Floats>(top + channels)),
                    larger(read<Floats>(bottom), read<Floats>(bottom + channels)));
    });
  } else if (coarse != nullptr) {
    fill(planes, first, layer.lines, [=](size_t line, size_t sample, size_t channel) {
      return read<Floats>(image + line * row + sample * channels + channel) +
             read<Floats>(coarse + line / 2 * (row / 2) + sample / 2 * channels + channel);
    });
  } else {
    const size_t size = layer.image_size();
    fill(planes, first, layer.lines, [=](size_t line, size_t sample, size_t channel) {
      // Lanes past the last channel hold the next pixel's values, which no weight meets.
      const size_t at = line * row + sample * channels + channel;
      if (at + kChannels <= size) return read<Floats>(image + at);
      Floats last{};
      for (size_t lane = 0; at + lane < size; ++lane) last[lane] = image[at + lane];
      return last;
    });
  }
}

// Adds one vector of outputs for `kRun` places. Each value that is read serves three taps.
PHYTOSPEC_INLINE void add_run(const Planes& planes, size_t place, const float* kernel,
                              size_t outputs, Floats (&sums)[kRun]) {
  const size_t tap = planes.channels * outputs;
  for (size_t down = 0; down < 3; ++down) {
    for (size_t block = 0; block < planes.blocks(); ++block) {
      const float* values = planes.at(block, place + down * planes.stride());
      const float* end = values + std::min(kChannelBlock, planes.channels - block * kChannelBlock);
      const float* weights = kernel + 3 * down * tap + block * kChannelBlock * outputs;
      for (; values != end; ++values, weights += outputs) {
        const auto left = read<Floats>(weights);
        const auto middle = read<Floats>(weights + tap);
        const auto right = read<Floats>(weights + 2 * tap);
        _Pragma("GCC unroll 18") for (size_t at = 0; at < kRun + 2; ++at) {
          const Floats value = splat(values[at * kChannelBlock]);
          if (at < kRun) sums[at] += value * left;
          if (at >= 1 && at <= kRun) sums[at - 1] += value * middle;
          if (at >= 2) sums[at - 2] += value * right;
        }
      }
    }
  }
}

// Calls `use(line, sample, channel, sums)` with each vector of the convolution.
template <class Use>
PHYTOSPEC_INLINE void slide(const Planes& planes, const float* kernel, size_t outputs,
                            const Use& use) {
  const size_t stride = planes.stride();
  for (size_t place = 0; place + 1 < planes.lines * stride; place += kRun) {
    const size_t first_line = place / stride;
    for (size_t channel = 0; channel < outputs; channel += kChannels) {
      Floats sums[kRun]{};
      add_run(planes, place, kernel + channel, outputs, sums);
      size_t line = first_line;
      size_t sample = place - line * stride;
      PHYTOSPEC_UNROLL
      for (const Floats& sum : sums) {
        if (sample == planes.samples) {
          sample = 0, ++line;
        } else {
          if (line < planes.lines) use(line, sample, channel, sum);
          ++sample;
        }
      }
    }
  }
}

// For three taps in a line, `Inputs` channels and one vector of outputs.
template <size_t Inputs>
PHYTOSPEC_INLINE void add_products(const float* values, const float* gradients, size_t places,
                                   float* weights, size_t tap, size_t outputs) {
  Floats sums[3][Inputs]{};
  const float* before = gradients - kChannelBlock;
  const float* earlier = before - kChannelBlock;
  // Seeing that these overlap, GCC carries their values over, and runs out of registers.
  // NOLINTNEXTLINE(portability-no-assembler): it holds no instruction.
  asm("" : "+r"(before), "+r"(earlier));
  for (size_t at = 0; at < places * kChannelBlock; at += kChannelBlock) {
    const auto left = read<Floats>(gradients + at);
    const auto middle = read<Floats>(before + at);
    const auto right = read<Floats>(earlier + at);
    PHYTOSPEC_UNROLL
    for (size_t in = 0; in < Inputs; ++in) {
      const Floats value = splat(values[at + in]);
      sums[0][in] += value * left;
      sums[1][in] += value * middle;
      sums[2][in] += value * right;
    }
  }
  PHYTOSPEC_UNROLL
  for (size_t across = 0; across < 3; ++across) {
    PHYTOSPEC_UNROLL
    for (size_t in = 0; in < Inputs; ++in) {
      float* to = weights + across * tap + in * outputs;
      write(to, read<Floats>(to) + sums[across][in]);
    }
  }
}

inline void weight_gradients(const Planes& inputs, const Planes& gradients, float* weights) {
  const size_t outputs = gradients.channels;
  const size_t tap = inputs.channels * outputs;
  const size_t total = inputs.lines * inputs.stride() + 1;
  std::fill_n(weights, 9 * tap + outputs, 0.0F);
  for (size_t place = 0; place < total; place += kPlacesAtOnce) {
    const size_t places = std::min(kPlacesAtOnce, total - place);
    for (size_t out = 0; out < outputs; out += kChannels) {
      const float* own = gradients.at(out / kChannelBlock, place + gradients.stride() + 1);
      own += out % kChannelBlock;
      auto by_bias = read<Floats>(weights + 9 * tap + out);
      for (size_t at = 0; at < places; ++at) by_bias += read<Floats>(own + at * kChannelBlock);
      write(weights + 9 * tap + out, by_bias);
      for (size_t in = 0; in < inputs.channels;) {
        const bool is_full = in + kSummedInputs <= inputs.channels;
        for (size_t down = 0; down < 3; ++down) {
          const float* values = inputs.at(in / kChannelBlock, place + down * inputs.stride());
          values += in % kChannelBlock;
          float* to = weights + 3 * down * tap + in * outputs + out;
          if (is_full) {
            add_products<kSummedInputs>(values, own, places, to, tap, outputs);
          } else {
            add_products<1>(values, own, places, to, tap, outputs);
          }
        }
        in += is_full ? kSummedInputs : 1;
      }
    }
  }
}

// The first of the four that is the largest gets the gradient.
PHYTOSPEC_INLINE void unpool(const float* image, size_t right, size_t down, Floats gradient,
                             float* by_image) {
  const size_t corners[4] = {0, right, down, down + right};
  auto top = read<Floats>(image);
  for (const size_t corner : corners) top = larger(top, read<Floats>(image + corner));
  for (const size_t corner : corners) {
    const Floats own = read<Floats>(image + corner) == top ? gradient : Floats{};
    write(by_image + corner, own);
    gradient -= own;
  }
}

}  // namespace image_layer

// Writes `lines` lines of `result`, from `first`. `scratch` holds their planes.
inline void convolve(const ImageLayer& layer, size_t first, size_t lines, float* result,
                     float* scratch) {
  using namespace image_layer;
  const Planes planes{scratch, lines, layer.samples, layer.inputs};
  fill_inputs(layer, first, planes);
  const size_t outputs = layer.outputs;
  const size_t row = layer.samples * outputs;
  slide(planes, layer.kernel, outputs,
        [=, bias = layer.bias](size_t line, size_t sample, size_t channel, Floats sum) {
          write(result + (first + line) * row + sample * outputs + channel,
                larger(sum + read<Floats>(bias + channel), Floats{}));
        });
}

// `scratch` holds the planes of the inputs, and those of the outputs.
inline void convolve_back(const ImageLayer& layer, const LayerGradients& gradients,
                          float* scratch) {
  using namespace image_layer;
  const size_t samples = layer.samples;
  const Planes inputs{scratch, layer.lines, samples, layer.inputs};
  const Planes outputs{scratch + inputs.size(), layer.lines, samples, layer.outputs};
  fill_inputs(layer, 0, inputs);
  fill(outputs, 0, layer.lines, [=](size_t line, size_t sample, size_t channel) {
    const size_t at = (line * samples + sample) * outputs.channels + channel;
    const auto gradient = read<Floats>(gradients.by_result + at);
    return read<Floats>(gradients.result + at) > 0 ? gradient : Floats{};
  });
  weight_gradients(inputs, outputs, gradients.by_weights);
  if (gradients.by_image == nullptr) return;
  const size_t channels = layer.inputs;
  const size_t row = samples * channels;
  if (layer.coarse != nullptr) std::fill_n(gradients.by_coarse, layer.coarse_size(), 0.0F);
  slide(outputs, gradients.turned_kernel, channels,
        [=](size_t line, size_t sample, size_t channel, Floats sum) {
          if (layer.pools) {
            const size_t at = 4 * line * row + 2 * sample * channels + channel;
            unpool(layer.image + at, channels, 2 * row, sum, gradients.by_image + at);
            return;
          }
          write(gradients.by_image + line * row + sample * channels + channel, sum);
          if (layer.coarse == nullptr) return;
          float* to = gradients.by_coarse + line / 2 * (row / 2) + sample / 2 * channels + channel;
          write(to, read<Floats>(to) + sum);
        });
}

}  // namespace phytospec::PHYTOSPEC_ISA
