#pragma once

#include <cstddef>
#include <vector>

#include "pls/data.hpp"

namespace phytospec {

// A problem and its folds, arranged for kernels that score several band subsets side by side.
// Its variables are the bands, then the targets, a constant 1, and a 0 that pads short subsets.
class FoldedData {
 public:
  // Samples are taken a chunk at a time, which stays in cache, and sorted by fold within it.
  static constexpr size_t kChunk = 96;

  // The places in a chunk that one fold's held-out samples take.
  struct Run {
    size_t fold;
    size_t begin;
    size_t end;
  };

  FoldedData(const PlsData& data, const std::vector<Indices>& folds);

  // Forms each fold's products of all variables, which subsets then index and need not form.
  void form_products(size_t threads);

  [[nodiscard]] const PlsData& data() const { return data_; }
  [[nodiscard]] size_t folds() const { return folds_.size(); }
  [[nodiscard]] size_t target(size_t index) const { return data_.bands() + index; }
  [[nodiscard]] size_t one() const { return target(data_.targets()); }
  [[nodiscard]] size_t zero() const { return one() + 1; }
  [[nodiscard]] const double* values(size_t variable) const;

  [[nodiscard]] size_t chunks() const { return runs_.size(); }
  // The first chunk has a run for every fold, even an empty one.
  [[nodiscard]] const std::vector<Run>& runs(size_t chunk) const { return runs_[chunk]; }
  // A sample's place in its chunk. Those that pad a row go to kChunk.
  [[nodiscard]] size_t place(size_t sample) const { return places_[sample]; }
  [[nodiscard]] const std::vector<Matrix>& products() const { return products_; }

 private:
  const PlsData& data_;
  const std::vector<Indices>& folds_;
  Matrix constants_;
  Indices places_;
  std::vector<std::vector<Run>> runs_;
  std::vector<Matrix> products_;
};

}  // namespace phytospec
