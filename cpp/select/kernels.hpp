// The band selectors' functions that exist once for each instruction set.
#pragma once

#include "simd/kernel_set.hpp"

namespace phytospec {

struct SubsetKernels {
  // Scales `row`, and takes its squares from `left`. What falls below `tolerance` of the first row
  // of `whole` becomes 0. Returns where most is left, or the stride if nothing is.
  size_t (*deflate)(double* row, double scale, Rows whole, double tolerance, double* left);
  // Regresses each variable before `last` on it, in the lower triangles of the training and the
  // held-out products.
  void (*eliminate)(double* training, double* held, size_t stride, size_t last);
};

}  // namespace phytospec
