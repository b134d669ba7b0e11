// Steps that change a spectrum's baseline or unit.
#pragma once

#include "runner/rows.hpp"
#include "runner/tile/scatter.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// Subtracts the mean, and then the projection on each of some orthonormal, centred curves.
template <class T, class Bands>
void correct(const op::Detrend<T>& stage, Bands bands) {
  const Mean<T> mean = mean_of<T>(bands, stage.inputs);
  bands.replace([&](const auto& value, auto /*here*/) { return mean.taken_from(value); });
  for (size_t start = 0; start < stage.curves.size(); start += stage.inputs) {
    const T* curve = stage.curves.data() + start;
    const Lanes<T> amount =
        bands.sum([&](const auto& value, auto here) { return value * here(curve); });
    bands.replace([&](const auto& value, auto here) { return value - amount * here(curve); });
  }
}

template <class T, class Bands>
void correct(const op::Absorbance<T>& stage, Bands bands) {
  constexpr T kMinusLog10OfE = -0.4342944819032518;
  const Vector<T> floor = splat(stage.floor);
  bands.replace([&](const auto& values, auto /*here*/) {
    return values.map([&](Vector<T> value) {
      return log_of_positive<T>(value < floor ? floor : value) * kMinusLog10OfE + value * 0;
    });
  });
}

template <class Operation, class T, class = std::enable_if_t<op::kIsCorrection<Operation, T>>>
void apply_in_place(const Operation& stage, Lanes<T>* tile) {
  correct(stage, TileBands<T>(tile, stage.inputs));
}

}  // namespace phytospec::PHYTOSPEC_ISA
