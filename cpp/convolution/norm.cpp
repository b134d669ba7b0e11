#include "convolution/norm.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "simd/kernel_set.hpp"

namespace phytospec {
namespace {

constexpr size_t kValuesPerPart = 1U << 14U;
constexpr size_t kOperationsPerValue = 12;  // Memory sets the pace.

size_t rows_per_part(const NormRows& all) {
  return divide_up(kValuesPerPart, std::max<size_t>(all.channels, 1));
}

// Calls `work(part, its rows, the place of its first value)`.
template <class Work>
void in_parts(const NormRows& all, const Workers& workers, const Work& work) {
  const size_t step = rows_per_part(all);
  workers(divide_up(all.rows, step), kOperationsPerValue * kValuesPerPart, [&](size_t part) {
    NormRows some = all;
    some.values += part * step * all.channels;
    some.rows = std::min(step, all.rows - part * step);
    work(part, some, part * step * all.channels);
  });
}

std::vector<double> sums_of(const NormRows& all, const float* by_results, const Workers& workers) {
  const size_t size = 2 * all.channels;
  std::vector<float> each(divide_up(all.rows, rows_per_part(all)) * size);
  in_parts(all, workers, [&](size_t part, const NormRows& some, size_t first) {
    kernels().norm.sum(some, by_results == nullptr ? nullptr : by_results + first,
                       each.data() + part * size);
  });
  std::vector<double> sums(size);
  for (size_t first = 0; first < each.size(); first += size) {
    for (size_t at = 0; at < size; ++at) sums[at] += each[first + at];
  }
  return sums;
}

float inverse_spread(const BatchNorm& norm, const float* statistics, size_t channel) {
  return 1 / std::sqrt(statistics[norm.channels + channel] + norm.epsilon);
}

std::vector<float> gains_of(const BatchNorm& norm, const float* statistics) {
  std::vector<float> gains(norm.channels);
  for (size_t at = 0; at < norm.channels; ++at)
    gains[at] = norm.scale[at] * inverse_spread(norm, statistics, at);
  return gains;
}

}  // namespace

void normalise(const BatchNorm& norm, float* results, float* statistics, const Workers& workers) {
  // Squares are taken about the first row, so that a large mean cannot swamp them.
  NormRows all{norm.values, norm.rows, norm.channels, norm.values,
               norm.scale,  norm.bias, norm.relu};
  const std::vector<double> sums = sums_of(all, nullptr, workers);
  const auto count = static_cast<double>(norm.rows);
  for (size_t at = 0; at < norm.channels; ++at) {
    const double shift = sums[at] / count;
    const double variance = sums[norm.channels + at] / count - shift * shift;
    statistics[at] = static_cast<float>(norm.values[at] + shift);
    statistics[norm.channels + at] = static_cast<float>(std::max(variance, 0.0));
  }
  const std::vector<float> gains = gains_of(norm, statistics);
  all.centre = statistics;
  all.gain = gains.data();
  in_parts(all, workers, [&](size_t, const NormRows& some, size_t first) {
    kernels().norm.apply(some, results + first);
  });
}

void normalise_back(const BatchNorm& norm, const float* statistics, const float* by_results,
                    float* by_values, float* by_weights, const Workers& workers) {
  const size_t channels = norm.channels;
  const std::vector<float> gains = gains_of(norm, statistics);
  const NormRows all{norm.values,  norm.rows, channels, statistics,
                     gains.data(), norm.bias, norm.relu};
  const std::vector<double> sums = sums_of(all, by_results, workers);
  std::vector<float> shared(2 * channels);
  for (size_t at = 0; at < channels; ++at) {
    const float inverse = inverse_spread(norm, statistics, at);
    by_weights[at] = static_cast<float>(sums[at]);
    by_weights[channels + at] = static_cast<float>(sums[channels + at]) * inverse;
    shared[at] = by_weights[at] / static_cast<float>(norm.rows);
    shared[channels + at] = by_weights[channels + at] * inverse / static_cast<float>(norm.rows);
  }
  in_parts(all, workers, [&](size_t, const NormRows& some, size_t first) {
    kernels().norm.apply_back(some, by_results + first, shared.data(), by_values + first);
  });
}

}  // namespace phytospec
