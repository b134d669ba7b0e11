// Small problems side by side. Each lane is one subset of the bands, so sums need no shuffles.
// Padding adds only exact zeros, so no subset's answer depends on the others in its batch.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "select/kernels.hpp"
#include "simd/vector.hpp"
#include "support/interrupt.hpp"

namespace phytospec::PHYTOSPEC_ISA::side_by_side {

using Doubles = Vector<double>;
using Variable = std::array<size_t, kWidth<double>>;  // Each lane's, as FoldedData numbers them.

// Variables are taken in groups of this many.
constexpr size_t kGroup = 4;

constexpr size_t whole_groups(size_t count) { return divide_up(count, kGroup) * kGroup; }

// A symmetric matrix keeps each row up to the end of its own group.
constexpr size_t row_length(size_t row) { return whole_groups(row + 1); }

constexpr size_t row_start(size_t row) {
  const size_t first = row / kGroup * kGroup;
  return first * (first + kGroup) / 2 + (row - first) * row_length(row);
}

// The dot products of kGroup lists with 2 others.
struct Dots {
  Doubles sums[kGroup][2]{};

  // Lists are `gap` apart, and their entries `step` apart.
  PHYTOSPEC_INLINE Dots(const Doubles* a, const Doubles* b, size_t gap, size_t step,
                        size_t length) {
    for (size_t at = 0; at < length * step; at += step) {
      const Doubles first = b[at];
      const Doubles second = b[gap + at];
      PHYTOSPEC_UNROLL
      for (size_t i = 0; i < kGroup; ++i) {
        const Doubles value = a[i * gap + at];
        sums[i][0] += value * first;
        sums[i][1] += value * second;
      }
    }
  }
};

// Each lane's variables, and their products over all samples and over each fold's held-out ones.
class Batch {
 public:
  // `variables` come in whole groups. The caller gets `spare` vectors of its own.
  Batch(const FoldedData& folded, const std::vector<Variable>& variables, size_t spare,
        Scratch& scratch)
      : folded_(folded), variables_(variables), size_(variables.size()) {
    const size_t chunk_size = (FoldedData::kChunk + kGroup) * size_;
    const size_t products_size = (folded.folds() + 1) * matrix_size();
    chunk_ = reinterpret_cast<Doubles*>(
        scratch.at_least((chunk_size + products_size + spare) * kWidth<double>));
    products_ = chunk_ + chunk_size;
    spare_ = products_ + products_size;
    if (folded.products().empty()) {
      for (size_t chunk = 0; chunk < folded.chunks(); ++chunk) add_products(chunk);
    } else {
      for (size_t fold = 0; fold < folded.folds(); ++fold) index_products(fold);
    }
    const size_t entries = matrix_size();
    Doubles* total = held(folded.folds());
    for (size_t at = 0; at < entries; ++at) {
      Doubles sum{};
      for (const Doubles* fold = products_; fold != total; fold += entries) sum += fold[at];
      total[at] = sum;
    }
  }

  [[nodiscard]] size_t matrix_size() const { return row_start(size_); }
  [[nodiscard]] Doubles* held(size_t fold) const { return products_ + fold * matrix_size(); }
  [[nodiscard]] const Doubles* whole() const { return held(folded_.folds()); }
  [[nodiscard]] Doubles* spare() const { return spare_; }

  // A chunk's (places, variables). A group of places may be read past the last.
  const Doubles* load(size_t chunk) {
    if (chunk == loaded_) return chunk_;
    check_interrupt();
    loaded_ = chunk;
    const size_t first = chunk * FoldedData::kChunk;
    const size_t end = std::min(first + FoldedData::kChunk, folded_.data().samples());
    const size_t size = size_;
    Doubles* column = chunk_;
    for (const Variable& variable : variables_) {
      const double* rows[kWidth<double>];
      for (size_t lane = 0; lane < kWidth<double>; ++lane) {
        rows[lane] = folded_.values(variable[lane]);
      }
      for (size_t sample = first; sample < end; sample += kWidth<double>) {
        Doubles square[kWidth<double>];
        PHYTOSPEC_UNROLL
        for (size_t lane = 0; lane < kWidth<double>; ++lane) {
          __builtin_prefetch(rows[lane] + sample + FoldedData::kChunk, 0, 2);
          square[lane] = read<Doubles>(rows[lane] + sample);
        }
        transpose<double>(square);
        PHYTOSPEC_UNROLL
        for (size_t i = 0; i < kWidth<double>; ++i) {
          column[folded_.place(sample + i) * size] = square[i];
        }
      }
      ++column;
    }
    std::fill_n(chunk_ + (end - first) * size, kGroup * size, Doubles{});
    return chunk_;
  }

 private:
  void add_products(size_t chunk) {
    const size_t size = size_;
    const Doubles* values = load(chunk);
    for (const auto [fold, begin, end] : folded_.runs(chunk)) {
      const Doubles* first = values + begin * size;
      for (size_t row = 0; row < size; row += kGroup) {
        Doubles* out = held(fold) + row_start(row);
        const size_t length = row_length(row);
        for (size_t column = 0; column < length; column += 2) {
          const Dots dots(first + row, first + column, 1, size, end - begin);
          PHYTOSPEC_UNROLL
          for (size_t i = 0; i < 2 * kGroup; ++i) {
            Doubles& entry = out[i / 2 * length + column + i % 2];
            entry = chunk == 0 ? dots.sums[i / 2][i % 2] : entry + dots.sums[i / 2][i % 2];
          }
        }
      }
    }
  }

  void index_products(size_t fold) {
    const Matrix& all = folded_.products()[fold];
    Doubles* out = held(fold);
    for (size_t row = 0; row < size_; ++row) {
      const double* rows[kWidth<double>];
      for (size_t lane = 0; lane < kWidth<double>; ++lane) rows[lane] = all[variables_[row][lane]];
      for (size_t column = 0; column < row_length(row); ++column) {
        Doubles entry{};
        PHYTOSPEC_UNROLL
        for (size_t lane = 0; lane < kWidth<double>; ++lane) {
          entry[lane] = rows[lane][variables_[column][lane]];
        }
        *out++ = entry;
      }
    }
  }

  const FoldedData& folded_;
  const std::vector<Variable>& variables_;
  size_t size_;
  Doubles* chunk_;
  Doubles* products_;
  Doubles* spare_;
  size_t loaded_{std::numeric_limits<size_t>::max()};
};

inline size_t longest(const std::vector<Subset>& subsets) {
  size_t most = 0;
  for (const Subset& subset : subsets) most = std::max(most, subset.bands->size());
  return most;
}

// At least `count` variables that are zero in every lane.
inline std::vector<Variable> blank_variables(const FoldedData& folded, size_t count) {
  Variable zero;
  zero.fill(folded.zero());
  return {whole_groups(count), zero};
}

}  // namespace phytospec::PHYTOSPEC_ISA::side_by_side
