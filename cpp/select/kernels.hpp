// The band selectors' functions that exist once for each instruction set.
#pragma once

#include "select/folded.hpp"
#include "simd/kernel_set.hpp"

namespace phytospec {

// Memory that a thread keeps from one call of a kernel to the next.
class Scratch {
 public:
  double* at_least(size_t size) {
    if (size > size_) {
      buffer_ = Buffer<double>(size);
      size_ = size;
    }
    return buffer_.data();
  }

 private:
  Buffer<double> buffer_;
  size_t size_{};
};

// Some bands, and their held-out sums of squared errors, which a kernel fills.
struct Subset {
  const Indices* bands;
  double* press;
};

// SPA reads the Gram matrix in blocks, so its rows are padded to a multiple of this.
constexpr size_t kWidestBlock = 32;

struct SubsetKernels {
  size_t lanes;  // The most subsets that are scored in one call.
  // PLS on one target, with 1 to `components` components.
  void (*score_pls)(const FoldedData& folded, const std::vector<Subset>& subsets, size_t components,
                    Scratch& scratch);
  // Linear regression on the first 1, 2, ... bands of each chain.
  void (*score_chains)(const FoldedData& folded, const std::vector<Subset>& chains,
                       Scratch& scratch);
  // Up to `length` bands by successive projections. `squares` is the Gram matrix's padded diagonal.
  Indices (*grow_chain)(Rows gram, const double* squares, size_t start, size_t length,
                        Scratch& scratch);
};

}  // namespace phytospec
