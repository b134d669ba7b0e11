#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "simd/kernel_set.hpp"
#include "support/buffer.hpp"

namespace phytospec {

using Indices = std::vector<size_t>;

inline void gather(const double* from, const Indices& wanted, double* to) {
  std::transform(wanted.begin(), wanted.end(), to, [from](size_t j) { return from[j]; });
}

// A matrix of doubles that starts at zero, with rows padded as the product kernels need.
class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t columns) : Matrix(unset(rows, columns)) { clear(); }

  // For a caller that sets every column. Only the padding is zero.
  static Matrix unset(size_t rows, size_t columns) {
    Matrix matrix;
    matrix.rows_ = rows;
    matrix.columns_ = columns;
    matrix.stride_ = padded(columns);
    matrix.values_ = Buffer<double>(rows * matrix.stride_);
    for (size_t row = 0; columns < matrix.stride_ && row < rows; ++row) {
      std::fill_n(matrix[row + 1] - kLine, kLine, 0.0);
    }
    return matrix;
  }

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t columns() const { return columns_; }
  [[nodiscard]] size_t stride() const { return stride_; }
  [[nodiscard]] double* operator[](size_t row) { return values_.data() + row * stride_; }
  [[nodiscard]] const double* operator[](size_t row) const {
    return values_.data() + row * stride_;
  }
  [[nodiscard]] Rows slice(size_t first, size_t count) const {
    return {(*this)[first], count, stride_};
  }
  [[nodiscard]] Rows row(size_t index) const { return slice(index, 1); }
  [[nodiscard]] Rows all() const { return slice(0, rows_); }
  [[nodiscard]] Rows flat() const { return {values_.data(), 1, rows_ * stride_}; }

  void clear() { std::fill_n(values_.data(), rows_ * stride_, 0.0); }

  [[nodiscard]] Matrix take_rows(const Indices& wanted) const {
    Matrix taken = unset(wanted.size(), columns_);
    for (size_t i = 0; i < wanted.size(); ++i) std::copy_n((*this)[wanted[i]], columns_, taken[i]);
    return taken;
  }

  [[nodiscard]] Matrix take_columns(const Indices& wanted) const {
    Matrix taken = unset(rows_, wanted.size());
    for (size_t i = 0; i < rows_; ++i) gather((*this)[i], wanted, taken[i]);
    return taken;
  }

  [[nodiscard]] Matrix take_square(const Indices& wanted) const {
    Matrix taken = unset(wanted.size(), wanted.size());
    for (size_t i = 0; i < wanted.size(); ++i) gather((*this)[wanted[i]], wanted, taken[i]);
    return taken;
  }

 private:
  static constexpr size_t kLine = kCacheLine / sizeof(double);

  static size_t padded(size_t columns) { return divide_up(columns, kLine) * kLine; }

  size_t rows_{};
  size_t columns_{};
  size_t stride_{};
  Buffer<double> values_;
};

// out[i][j] += factor * (a[i] . b[j])
inline void add_cross(Rows a, Rows b, double factor, Matrix& out) {
  kernels().cross(a, b, a.stride, factor, out[0], out.stride());
}

// out += factor * sum of weights[i] * rows[i]
inline void add_combination(Rows rows, const double* weights, double factor, double* out) {
  kernels().combine(rows, weights, factor, out);
}

inline void add_row(Rows row, double factor, double* out) { add_combination(row, &factor, 1, out); }

inline double dot(Rows a, Rows b) {
  double product = 0;
  kernels().cross(a, b, a.stride, 1, &product, 1);
  return product;
}

inline double sum_of_squares(const Matrix& matrix) { return dot(matrix.flat(), matrix.flat()); }

}  // namespace phytospec
