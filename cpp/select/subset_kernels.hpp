// One instruction set's copy of select/kernels.hpp.
#pragma once

#include "select/kernels.hpp"
#include "select/pivots.hpp"
#include "select/side_by_side_pls.hpp"
#include "select/side_by_side_regression.hpp"

namespace phytospec::PHYTOSPEC_ISA {

inline constexpr SubsetKernels kSubsetKernels{kWidth<double>, side_by_side::score_pls,
                                              side_by_side::score_chains, grow_chain};

}  // namespace phytospec::PHYTOSPEC_ISA
