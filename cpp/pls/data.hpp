#pragma once

#include <cstddef>
#include <vector>

#include "pls/matrix.hpp"

namespace phytospec {

// x x^T, with columns of zeros up to a multiple of `padding`.
Matrix gram_of(const Matrix& x, size_t threads, size_t padding = 1);

// A centred regression problem. Folds subtract their samples from it, and band subsets index it.
struct PlsData {
  Matrix x;      // (bands, samples)
  Matrix y;      // (targets, samples)
  Matrix cross;  // y x^T
  Matrix gram;   // x x^T, or empty where working on x itself is cheaper.
  std::vector<double> x_mean;
  std::vector<double> y_mean;
  double x_squares{};
  double y_squares{};

  // `x` is (samples, bands) and `y` is (samples, targets), both dense.
  static PlsData centre(const double* x, const double* y, size_t samples, size_t bands,
                        size_t targets, size_t threads);

  // Forms the Gram matrix if that makes the coming `components`, over all fits, cheaper.
  void prepare_for(size_t components, size_t threads);

  [[nodiscard]] PlsData take_bands(const Indices& wanted) const;

  [[nodiscard]] size_t samples() const { return x.columns(); }
  [[nodiscard]] size_t bands() const { return x.rows(); }
  [[nodiscard]] size_t targets() const { return y.rows(); }
};

}  // namespace phytospec
