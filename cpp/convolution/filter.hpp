// What the kernels of a convolution take. They work on a strip: a copy of some lines of images,
// with their padding in place.
#pragma once

#include <cstddef>

#include "support/buffer.hpp"

namespace phytospec {

constexpr size_t kChannelBlock = 16;  // A filter's outputs are a multiple of it.
constexpr size_t kTilesAtOnce = 12;

constexpr size_t in_whole_blocks(size_t channels) {
  return divide_up(channels, kChannelBlock) * kChannelBlock;
}

// (count, lines, samples, channels)
template <class T>
struct Images {
  T* data;
  size_t count, lines, samples, channels;
  size_t gap{};  // Samples that lie between the end of one line and the start of the next.

  [[nodiscard]] size_t line_size() const { return (samples + gap) * channels; }
  [[nodiscard]] size_t size() const { return count * lines * line_size(); }
  [[nodiscard]] T* at(size_t image, size_t line, size_t sample = 0) const {
    return data + (image * lines + line) * line_size() + sample * channels;
  }
  [[nodiscard]] Images some(size_t first, size_t how_many) const {
    return {at(first, 0), how_many, lines, samples, channels, gap};
  }
};

// One axis of a filter. A tile has 1 output by the definition, or 2 or 4 by Winograd's rules.
struct FilterAxis {
  size_t taps, tile, stride;

  [[nodiscard]] size_t terms() const { return taps + tile - 1; }
  [[nodiscard]] size_t tiles(size_t outputs) const { return divide_up(outputs, tile); }
  // The inputs that whole tiles read, padding included.
  [[nodiscard]] size_t span(size_t outputs) const {
    return (tiles(outputs) - 1) * tile * stride + terms();
  }
};

struct Filter {
  FilterAxis down, across;
  size_t inputs, outputs;
  const float* bias;
  bool relu;
  const float* weights{};  // (terms, blocks of outputs, inputs, block), by `transform_kernel`.

  [[nodiscard]] size_t taps() const { return down.taps * across.taps; }
  [[nodiscard]] size_t terms() const { return down.terms() * across.terms(); }
  [[nodiscard]] size_t scratch() const {
    return terms() * kTilesAtOnce * (in_whole_blocks(inputs) + outputs);
  }
  // For a result of this size. A vector may be read from the strip's last value.
  [[nodiscard]] Images<float> strip(size_t count, size_t lines, size_t samples) const {
    return {nullptr, count, down.span(lines), across.span(samples), inputs};
  }
};

// Where one line of a strip comes from: `values`, or the largest of each 2 x 2 of `values` and
// `below`, or `values` plus `coarse` at half the scale.
struct LineSource {
  const float* values;
  const float* below;
  const float* coarse;
  bool starts_odd;  // The first sample is the second of its coarse one.
  size_t samples, channels;
};

struct FilterGradients {
  Images<const float> result;
  const float* by_result;
  const float* turned_weights;  // With the inputs and the outputs swapped.
  // These are added to.
  float* by_strip;    // Null if it is not wanted.
  float* by_weights;  // As the weights, with the inputs in whole blocks.
  float* by_bias;
};

struct ConvolutionKernels {
  // From (taps, inputs, outputs) to the weights. The gradient is added to `by_kernel`.
  void (*transform_kernel)(const Filter& filter, const float* kernel, float* weights);
  void (*transform_kernel_back)(const Filter& filter, const float* by_weights, float* by_kernel);
  void (*fill_line)(const LineSource& source, float* line);
  // `by_values` is laid out as `values` and `below` are. `by_coarse` is added to.
  void (*fill_line_back)(const LineSource& source, const float* by_line, float* by_values,
                         float* by_coarse);
  void (*convolve)(const Filter& filter, const Images<float>& strip, const Images<float>& result,
                   float* scratch);
  void (*convolve_back)(const Filter& filter, const Images<float>& strip,
                        const FilterGradients& gradients, float* scratch);
};

}  // namespace phytospec
