// PLS1 and PLS2 by the improved kernel algorithm (Dayal and MacGregor, 1997).
#pragma once

#include <cstddef>
#include <vector>

#include "pls/data.hpp"

namespace phytospec {

// Less than this share of the data's sum of squares is rounding noise, not a component.
constexpr double kRankTolerance = 1e-14;

// One row for each component. Components past the data's rank are zero.
struct PlsFit {
  Matrix weights;     // (components, bands)
  Matrix rotations;   // (components, bands): scores = centred spectra . rotations
  Matrix loadings;    // (components, bands)
  Matrix y_loadings;  // (components, targets)
  std::vector<double> score_squares;
  size_t rank{};

  Matrix residuals;           // (targets, held-out samples), after all components.
  Matrix held_scores;         // (components, held-out samples)
  std::vector<double> press;  // The held-out sum of squared errors after each component.

  // (targets, bands), from all components.
  [[nodiscard]] Matrix coefficients() const;
};

// Fits all samples but `held_out`, centred on their own mean, and predicts those.
PlsFit fit_pls(const PlsData& data, size_t components, const Indices& held_out);

// Returns the root mean squared error for each component count. `folds` partition the samples.
// If given, `residuals` (2, samples, targets) receives the held-out errors with all components,
// and then with the first count that has the least error.
std::vector<double> cross_validate(const PlsData& data, size_t components,
                                   const std::vector<Indices>& folds, double* residuals,
                                   size_t threads);

// Turns sums of squared errors, over all samples and targets, into root mean squared errors.
void take_root_means(const PlsData& data, std::vector<double>& press);

}  // namespace phytospec
