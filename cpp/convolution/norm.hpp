// Batch norm of (rows, channels), perhaps with ReLU, and its gradients. The channels come in
// blocks.
#pragma once

#include <cstddef>

#include "convolution/workers.hpp"

namespace phytospec {

// Each value becomes (value - centre) * gain + bias.
struct NormRows {
  const float* values;
  size_t rows, channels;
  const float* centre;
  const float* gain;
  const float* bias;
  bool relu;
};

struct NormKernels {
  // Two rows of sums: of g, and of g * (value - centre). Without `by_results`, g is value - centre.
  void (*sum)(const NormRows& rows, const float* by_results, float* sums);
  void (*apply)(const NormRows& rows, float* results);
  // Gives (g - shared[0] - shared[1] * (value - centre)) * gain, for two rows `shared`.
  void (*apply_back)(const NormRows& rows, const float* by_results, const float* shared,
                     float* by_values);
};

struct BatchNorm {
  const float* values;
  size_t rows, channels;
  const float* scale;
  const float* bias;
  float epsilon;
  bool relu;
};

// `statistics` are the channels' means, then their variances.
void normalise(const BatchNorm& norm, float* results, float* statistics, const Workers& workers);

// `by_weights` are the bias's, then the scale's.
void normalise_back(const BatchNorm& norm, const float* statistics, const float* by_results,
                    float* by_values, float* by_weights, const Workers& workers);

}  // namespace phytospec
