#include "convolution/layer.hpp"

#include <algorithm>
#include <vector>

#include "simd/kernel_set.hpp"

namespace phytospec {
namespace {

constexpr size_t kValuesPerStrip = 1U << 13U;  // Of small images, several share a strip.
constexpr size_t kMostParts = 16;
constexpr size_t kTilesPerPart = 96;  // Fewer would not repay a part's own sums of gradients.

// Each step of training needs the same room again, and fresh memory is slow to touch.
float* reused(std::vector<float>& room, size_t size) {
  if (room.size() < size + 2 * kChannelBlock) room.resize(size + 2 * kChannelBlock);
  void* start = room.data();
  size_t space = room.size() * sizeof(float);
  return static_cast<float*>(std::align(kCacheLine, size * sizeof(float), start, space));
}

thread_local std::vector<float> weights_room;  // NOLINT(*-avoid-non-const-global-variables)

class Batch {
 public:
  Batch(const ImageLayer& layer, const Images<const float>& results)
      : layer_(layer),
        results_(results),
        lines_(layer.images.lines / (layer.pools ? 2 : 1)),
        samples_(layer.images.samples / (layer.pools ? 2 : 1)),
        top_(layer.padded ? layer.kernel_lines / 2 : 0),
        left_(layer.padded ? layer.kernel_samples / 2 : 0),
        filter_(filter_of(layer, results)),
        shape_(filter_.strip(1, results.lines, results.samples)),
        weights_(reused(weights_room, filter_.terms() * filter_.inputs * filter_.outputs)),
        tiles_(filter_.down.tiles(results.lines) * filter_.across.tiles(results.samples)),
        parts_(std::min(
            results.count,
            std::clamp<size_t>(results.count * tiles_ / kTilesPerPart / 2 * 2, 2, kMostParts))) {
    shape_.count = std::max(kValuesPerStrip / shape_.size(), divide_up(3 * kTilesAtOnce, tiles_));
  }

  void forward(const Images<float>& results, const Workers& workers) {
    kernels_.transform_kernel(filter_, layer_.kernel, weights_);
    filter_.weights = weights_;
    workers(parts_, operations(), [&](size_t part) {
      for_each_strip(part, [&](size_t first, const Images<float>& strip, float* scratch) {
        kernels_.convolve(filter_, strip, results.some(first, strip.count), scratch);
      });
    });
  }

  void back(const LayerGradients& gradients, const Workers& workers) {
    if (gradients.by_images != nullptr) {
      Filter turned = filter_;
      std::swap(turned.inputs, turned.outputs);
      kernels_.transform_kernel(turned, turned_kernel().data(), weights_);
    }
    const size_t kernel_size = filter_.taps() * filter_.inputs * filter_.outputs;
    const size_t size = kernel_size + filter_.outputs;
    thread_local std::vector<float> room;
    float* sums = reused(room, parts_ * size);
    workers(parts_, 2 * operations(), [&](size_t part) {
      float* own = sums + part * size;
      std::fill_n(own, size, 0.0F);
      part_back(part, gradients, own, own + kernel_size);
    });
    std::copy_n(sums, size, gradients.by_weights);
    for (size_t part = 1; part < parts_; ++part) {
      for (size_t at = 0; at < size; ++at) gradients.by_weights[at] += sums[part * size + at];
    }
  }

 private:
  static Filter filter_of(const ImageLayer& layer, const Images<const float>& results) {
    Filter filter{{layer.kernel_lines, 1, layer.stride},
                  {layer.kernel_samples, 1, layer.stride},
                  layer.images.channels,
                  results.channels,
                  layer.bias,
                  layer.relu};
    if (layer.stride == 1 && layer.kernel_samples == 3 && results.samples > 2) {
      filter.across.tile = 4;
      if (layer.kernel_lines == 3) filter.down.tile = results.lines > 2 ? 4 : 2;
    }
    return filter;
  }

  [[nodiscard]] size_t operations() const {
    return results_.count / parts_ * tiles_ * filter_.terms() * (filter_.inputs + kChannelBlock) *
           filter_.outputs;
  }

  [[nodiscard]] std::vector<float> turned_kernel() const {
    const size_t inputs = filter_.inputs;
    const size_t outputs = filter_.outputs;
    std::vector<float> kernel(filter_.taps() * inputs * outputs);
    for (size_t tap = 0; tap < kernel.size(); tap += inputs * outputs) {
      for (size_t first = 0; first < inputs; first += kChannelBlock) {
        for (size_t out = 0; out < outputs; ++out) {
          for (size_t in = first; in < first + kChannelBlock; ++in)
            kernel[tap + out * inputs + in] = layer_.kernel[tap + in * outputs + out];
        }
      }
    }
    return kernel;
  }

  [[nodiscard]] LineSource source(size_t image, size_t line) const {
    const Images<const float>& images = layer_.images;
    const float* values = images.at(image, layer_.pools ? 2 * line : line);
    const Images<const float> coarse{layer_.coarse, images.count, lines_ / 2, samples_ / 2,
                                     images.channels};
    return {values,
            layer_.pools ? values + images.line_size() : nullptr,
            layer_.coarse == nullptr ? nullptr : coarse.at(image, line / 2),
            false,
            std::min(samples_, shape_.samples - left_),
            images.channels};
  }

  // Calls `use(image in the strip, line in the image, the line's first value in the strip)`.
  template <class Use>
  void for_each_line(const Images<float>& strip, const Use& use) const {
    for (size_t image = 0; image < strip.count; ++image) {
      for (size_t line = 0; line < std::min(lines_, strip.lines - top_); ++line)
        use(image, line, strip.at(image, line + top_, left_));
    }
  }

  template <class Use>
  void for_each_strip(size_t part, const Use& use) const {
    thread_local std::vector<float> room;
    float* scratch = reused(room, filter_.scratch() + shape_.size() + kChannelBlock);
    Images<float> strip = shape_;
    strip.data = scratch + filter_.scratch();
    const size_t begin = part * results_.count / parts_;
    const size_t end = (part + 1) * results_.count / parts_;
    std::fill_n(strip.data, strip.some(0, std::min(strip.count, end - begin)).size(), 0.0F);
    for (size_t first = begin; first < end; first += strip.count) {
      strip.count = std::min(shape_.count, end - first);
      for_each_line(strip, [&](size_t image, size_t line, float* to) {
        kernels_.fill_line(source(first + image, line), to);
      });
      use(first, strip, scratch);
    }
  }

  void part_back(size_t part, const LayerGradients& gradients, float* by_kernel,
                 float* by_bias) const {
    const size_t size = filter_.terms() * in_whole_blocks(filter_.inputs) * filter_.outputs;
    thread_local std::vector<float> room;
    float* by_weights = reused(room, size + shape_.size());
    std::fill_n(by_weights, size, 0.0F);
    float* by_strip = gradients.by_images == nullptr ? nullptr : by_weights + size;
    for_each_strip(part, [&](size_t first, const Images<float>& strip, float* scratch) {
      const Images<const float> results = results_.some(first, strip.count);
      const float* by_results = gradients.by_results + (results.data - results_.data);
      if (by_strip != nullptr) std::fill_n(by_strip, strip.size(), 0.0F);
      kernels_.convolve_back(
          filter_, strip, {results, by_results, weights_, by_strip, by_weights, by_bias}, scratch);
      if (by_strip != nullptr) empty_strip(first, strip, by_strip, gradients);
    });
    kernels_.transform_kernel_back(filter_, by_weights, by_kernel);
  }

  void empty_strip(size_t first, const Images<float>& strip, const float* by_strip,
                   const LayerGradients& gradients) const {
    const Images<const float> images = layer_.images.some(first, strip.count);
    const size_t before = images.data - layer_.images.data;
    // A stride may pass over the last line or sample.
    if (layer_.stride > 1) std::fill_n(gradients.by_images + before, images.size(), 0.0F);
    if (layer_.coarse != nullptr)
      std::fill_n(gradients.by_coarse + before / 4, images.size() / 4, 0.0F);
    for_each_line(strip, [&](size_t image, size_t line, const float* place) {
      const LineSource own = source(first + image, line);
      kernels_.fill_line_back(
          own, by_strip + (place - strip.data),
          gradients.by_images + (own.values - layer_.images.data),
          own.coarse == nullptr ? nullptr : gradients.by_coarse + (own.coarse - layer_.coarse));
    });
  }

  const ConvolutionKernels& kernels_ = kernels().convolution;
  ImageLayer layer_;
  Images<const float> results_;
  size_t lines_, samples_;  // Of the images, after any pooling.
  size_t top_, left_;       // The padding before them.
  Filter filter_;
  Images<float> shape_;  // Of the largest strip.
  float* weights_;
  size_t tiles_;  // In one image.
  size_t parts_;
};

}  // namespace

void convolve_images(const ImageLayer& layer, const Images<float>& results,
                     const Workers& workers) {
  Batch(layer, {results.data, results.count, results.lines, results.samples, results.channels})
      .forward(results, workers);
}

void convolve_images_back(const ImageLayer& layer, const Images<const float>& results,
                          const LayerGradients& gradients, const Workers& workers) {
  Batch(layer, results).back(gradients, workers);
}

}  // namespace phytospec
