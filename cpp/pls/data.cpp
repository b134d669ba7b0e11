#include "pls/data.hpp"

#include <numeric>
#include <utility>

#include "support/parallel.hpp"

namespace phytospec {
namespace {

constexpr size_t kStrip = 24;  // Variables that one thread takes at a time.
constexpr size_t kPieceSamples = 64;

// Calls work(chunk, first sample, end sample, first variable, end variable) for pieces of a table
// that stay in cache. They are wide, so that memory is read in long runs.
template <class Work>
void each_piece(size_t samples, size_t variables, size_t threads, const Work& work) {
  constexpr size_t kPieceVariables = 512;
  const size_t across = divide_up(variables, kPieceVariables);
  const size_t chunks = divide_up(samples, kPieceSamples);
  // Few, long strips keep two threads from faulting on the same fresh huge page.
  const size_t strips = std::min(chunks, 4 * threads);
  parallel_each(strips * across, threads, [&](size_t index) {
    const size_t strip = index / across;
    const size_t first = index % across * kPieceVariables;
    for (size_t chunk = strip * chunks / strips; chunk < (strip + 1) * chunks / strips; ++chunk) {
      work(chunk, chunk * kPieceSamples, std::min(samples, (chunk + 1) * kPieceSamples), first,
           std::min(variables, first + kPieceVariables));
    }
  });
}

// Transposes (samples, variables) and centres each variable. A constant one becomes exactly zero.
Matrix centred(const double* table, size_t samples, size_t variables, std::vector<double>& means,
               size_t threads) {
  threads = threads_worth(threads, 2 * samples * variables);
  Matrix shifts(divide_up(samples, kPieceSamples), variables);
  each_piece(samples, variables, threads,
             [&](size_t chunk, size_t start, size_t stop, size_t first, size_t end) {
               double* sums = shifts[chunk];
               for (size_t sample = start; sample < stop; ++sample) {
                 const double* row = table + sample * variables;
                 for (size_t i = first; i < end; ++i) sums[i] += row[i] - table[i];
               }
             });
  for (size_t chunk = 1; chunk < shifts.rows(); ++chunk) add_row(shifts.row(chunk), 1, shifts[0]);
  means.resize(variables);
  for (size_t i = 0; i < variables; ++i) {
    means[i] = table[i] + shifts[0][i] / static_cast<double>(samples);
  }
  Matrix result = Matrix::unset(variables, samples);
  each_piece(samples, variables, threads,
             [&](size_t /*chunk*/, size_t start, size_t stop, size_t first, size_t end) {
               // The next piece is fetched in memory's own order, while this one is read across it.
               const size_t ahead = stop + kPieceSamples <= samples ? kPieceSamples : 0;
               for (size_t i = first; i < end; ++i) {
                 for (size_t at = 0; at < ahead; at += kCacheLine / sizeof(double)) {
                   __builtin_prefetch(table + stop * variables + i * kPieceSamples + at, 0, 2);
                 }
                 double* row = result[i];
                 const double mean = means[i];
                 for (size_t sample = start; sample < stop; ++sample) {
                   row[sample] = table[sample * variables + i] - mean;
                 }
               }
             });
  return result;
}

}  // namespace

Matrix gram_of(const Matrix& x, size_t threads, size_t padding) {
  constexpr size_t kSamplesInCache = 1024;
  const size_t bands = x.rows();
  const size_t strips = divide_up(bands, kStrip);
  Matrix gram(bands, divide_up(bands, padding) * padding);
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
