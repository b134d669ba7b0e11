// The successive projections algorithm (Araujo et al., 2001), from every starting band.
#pragma once

#include <cstddef>
#include <vector>

#include "pls/data.hpp"

namespace phytospec {

// A band with less than this share of its sum of squares left is a mix of those already taken.
constexpr double kSpentShare = 1e-12;

struct SpaChain {
  Indices bands;               // Shorter than asked for if the spectra's rank runs out.
  std::vector<double> errors;  // The RMSECV of linear regression on the first 1, 2, ... bands.
};

// Returns a chain for each band. `folds` partition the samples.
std::vector<SpaChain> spa(const PlsData& data, size_t length, const std::vector<Indices>& folds,
                          size_t threads);

}  // namespace phytospec
