// A convolution of a batch of images, and its gradients, for training.
#pragma once

#include <cstddef>

#include "convolution/filter.hpp"
#include "convolution/workers.hpp"

namespace phytospec {

struct ImageLayer {
  Images<const float> images;
  bool pools;           // The largest of each 2 x 2 is taken first.
  const float* coarse;  // Null, or images half as large that are stretched and added first.
  const float* kernel;  // (lines, samples, inputs, outputs), with 1 or 3 taps along each axis.
  size_t kernel_lines, kernel_samples;
  size_t stride;
  bool padded;  // With zeros, so that each window is centred on an input.
  const float* bias;
  bool relu;
};

struct LayerGradients {
  const float* by_results;
  float* by_images;  // Null if it is not wanted.
  float* by_coarse;
  float* by_weights;  // The kernel's, then the bias's.
};

void convolve_images(const ImageLayer& layer, const Images<float>& results, const Workers& workers);

// The order of the sums depends on the shapes alone.
void convolve_images_back(const ImageLayer& layer, const Images<const float>& results,
                          const LayerGradients& gradients, const Workers& workers);

}  // namespace phytospec
