// Cross-validated PLS on many subsets of the bands.
#pragma once

#include <cstddef>
#include <vector>

#include "pls/data.hpp"

namespace phytospec {

// Returns each subset's root mean squared error for each component count.
std::vector<std::vector<double>> cross_validate_subsets(const PlsData& data, size_t components,
                                                        const std::vector<Indices>& folds,
                                                        const std::vector<Indices>& subsets,
                                                        size_t threads);

}  // namespace phytospec
