#include "pls/data.hpp"

#include <numeric>
#include <utility>

#include "support/parallel.hpp"

namespace phytospec {
namespace {

constexpr size_t kStrip = 24;  // Variables that one thread takes at a time.

// Transposes (samples, variables) and centres each variable. A constant one becomes exactly zero.
Matrix centred(const double* table, size_t samples, size_t variables, std::vector<double>& means,
               size_t threads) {
  Matrix result(variables, samples);
  means.resize(variables);
  threads = threads_worth(threads, 2 * samples * variables);
  parallel_each(divide_up(variables, kStrip), threads, [&](size_t strip) {
    const size_t first = strip * kStrip;
    const size_t count = std::min(kStrip, variables - first);
    const double* origin = table + first;
    double shifts[kStrip]{};
    for (size_t sample = 0; sample < samples; ++sample) {
      for (size_t i = 0; i < count; ++i) shifts[i] += origin[sample * variables + i] - origin[i];
    }
    double* mean = means.data() + first;
    for (size_t i = 0; i < count; ++i)
      mean[i] = origin[i] + shifts[i] / static_cast<double>(samples);
    constexpr size_t kSamplesInCache = 64;
    for (size_t start = 0; start < samples; start += kSamplesInCache) {
      for (size_t i = 0; i < count; ++i) {
        double* row = result[first + i];
        for (size_t sample = start; sample < std::min(samples, start + kSamplesInCache); ++sample) {
          row[sample] = origin[sample * variables + i] - mean[i];
        }
      }
    }
  });
  return result;
}

}  // namespace

Matrix gram_of(const Matrix& x, size_t threads) {
  constexpr size_t kSamplesInCache = 1024;
  const size_t bands = x.rows();
  const size_t strips = divide_up(bands, kStrip);
  Matrix gram(bands, bands);
  threads = threads_worth(threads, bands * bands * x.columns() / 16);
  parallel_each(strips, threads, [&](size_t index) {
    const size_t first = (strips - 1 - index) * kStrip;  // The longest strips go first.
    const size_t count = std::min(kStrip, bands - first);
    for (size_t start = 0; start < x.stride(); start += kSamplesInCache) {
      check_interrupt();
      kernels().cross(
          {x[0] + start, first + count, x.stride()}, {x[first] + start, count, x.stride()},
          std::min(kSamplesInCache, x.stride() - start), 1, gram[0] + first, gram.stride());
    }
    for (size_t j = 0; j < first + count; ++j) {
      for (size_t i = std::max(first, j + 1); i < first + count; ++i) gram[i][j] = gram[j][i];
    }
  });
  return gram;
}

PlsData PlsData::centre(const double* x, const double* y, size_t samples, size_t bands,
                        size_t targets, size_t threads) {
  PlsData data;
  data.x = centred(x, samples, bands, data.x_mean, threads);
  data.y = centred(y, samples, targets, data.y_mean, threads);
  data.cross = Matrix(targets, bands);
  add_cross(data.y.all(), data.x.all(), 1, data.cross);
  data.x_squares = sum_of_squares(data.x);
  data.y_squares = sum_of_squares(data.y);
  return data;
}

void PlsData::prepare_for(size_t components, size_t threads) {
  // A component reads x twice, or the Gram matrix once and the held-out fifth of x twice. The
  // Gram matrix is half a product that runs in cache, about five times as fast.
  const size_t on_x = components * 2 * samples();
  const size_t on_gram = components * (bands() + 2 * samples() / 5) + bands() * samples() / 10;
  if (gram.rows() == 0 && on_gram < on_x) gram = gram_of(x, threads);
}

PlsData PlsData::take_bands(const Indices& wanted) const {
  Indices every_target(targets());
  std::iota(every_target.begin(), every_target.end(), 0);
  PlsData subset;
  subset.x = x.take_rows(wanted);
  subset.y = y.take_rows(every_target);
  subset.cross = cross.take_columns(wanted);
  if (gram.rows() != 0) subset.gram = gram.take_square(wanted);
  for (const size_t band : wanted) subset.x_mean.push_back(x_mean[band]);
  subset.y_mean = y_mean;
  subset.x_squares = sum_of_squares(subset.x);
  subset.y_squares = y_squares;
  return subset;
}

}  // namespace phytospec
