#include "context/layer.hpp"

#include <algorithm>
#include <vector>

#include "simd/kernel_set.hpp"
#include "support/buffer.hpp"
#include "support/parallel.hpp"

namespace phytospec {
namespace {

constexpr size_t kValuesPerStrip = 1U << 16U;  // So that a strip stays in the second-level cache.

size_t threads_for(const ImageLayer& layer, size_t count, size_t threads) {
  return threads_worth(threads, count * layer.result_size() * layer.inputs / 2);
}

std::vector<float> turned(const ImageLayer& layer) {
  std::vector<float> kernel(layer.kernel_size());
  const float* from = layer.kernel;
  for (size_t tap = 9; tap-- > 0;) {
    for (size_t in = 0; in < layer.inputs; ++in) {
      for (size_t out = 0; out < layer.outputs; ++out)
        kernel[(tap * layer.outputs + out) * layer.inputs + in] = *from++;
    }
  }
  return kernel;
}

}  // namespace

void convolve_images(const ImageLayer& layer, size_t count, float* results, size_t threads) {
  const size_t line_size = layer.samples * std::max(layer.inputs, kChannelBlock);
  const size_t height = std::min(layer.lines, std::max<size_t>(8, kValuesPerStrip / line_size));
  const size_t strips = (layer.lines + height - 1) / height;
  const size_t room = Planes{nullptr, height, layer.samples, layer.inputs}.size();
  parallel_for(count * strips, threads_for(layer, count, threads), [&] {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the closure owns its buffer.
    return [&, scratch = Buffer<float>(room)](size_t task) mutable {
      const size_t index = task / strips;
      const size_t first = task % strips * height;
      kernels().convolve(layer.at(index), first, std::min(height, layer.lines - first),
                         results + index * layer.result_size(), scratch.data());
    };
  });
}

void convolve_images_back(const ImageLayer& layer, size_t count, LayerGradients gradients,
                          size_t threads) {
  const std::vector<float> kernel = turned(layer);
  gradients.turned_kernel = kernel.data();
  const size_t weights = layer.kernel_size() + layer.outputs;
  Buffer<float> each(count * weights);
  const size_t room = Planes{nullptr, layer.lines, layer.samples, layer.inputs}.size() +
                      Planes{nullptr, layer.lines, layer.samples, layer.outputs}.size();
  parallel_for(count, threads_for(layer, count, threads), [&] {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the closure owns its buffer.
    return [&, scratch = Buffer<float>(room)](size_t index) mutable {
      LayerGradients own = gradients;
      own.result += index * layer.result_size();
      own.by_result += index * layer.result_size();
      if (own.by_image != nullptr) own.by_image += index * layer.image_size();
      if (layer.coarse != nullptr) own.by_coarse += index * layer.coarse_size();
      own.by_weights = each.data() + index * weights;
      kernels().convolve_back(layer.at(index), own, scratch.data());
    };
  });
  std::fill_n(gradients.by_weights, weights, 0.0F);
  for (size_t index = 0; index < count; ++index) {
    const float* own = each.data() + index * weights;
    for (size_t at = 0; at < weights; ++at) gradients.by_weights[at] += own[at];
  }
}

}  // namespace phytospec
