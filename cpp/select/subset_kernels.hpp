// One instruction set's copy of select/kernels.hpp.
#pragma once

#include "select/kernels.hpp"
#include "select/pivots.hpp"

namespace phytospec::PHYTOSPEC_ISA {

inline constexpr SubsetKernels kSubsetKernels{deflate, eliminate};

}  // namespace phytospec::PHYTOSPEC_ISA
