// Steps that change a spectrum's baseline or unit.
#pragma once

#include "runner/program.hpp"
#include "runner/tile/scatter.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// Subtracts the mean, and then the projection on each of some orthonormal, centred curves.
template <class T>
void apply_in_place(const op::Detrend<T>& stage, Lanes<T>* tile) {
  const size_t bands = stage.inputs;
  const Lanes<T> mean = shift_and_average(tile, bands);
  for (size_t band = 0; band < bands; ++band) tile[band].set(tile[band] - mean);
  for (size_t start = 0; start < stage.curves.size(); start += bands) {
    const T* curve = stage.curves.data() + start;
    const Lanes<T> amount =
        sum_over<T>(bands, [&](size_t band) { return tile[band] * curve[band]; });
    for (size_t band = 0; band < bands; ++band) tile[band].set(tile[band] - amount * curve[band]);
  }
}

template <class T>
void apply_in_place(const op::Absorbance<T>& stage, Lanes<T>* tile) {
  constexpr T kMinusLog10OfE = -0.4342944819032518;
  const Vector<T> floor = splat(stage.floor);
  for (size_t band = 0; band < stage.inputs; ++band) {
    tile[band].set(tile[band].map([&](Vector<T> value) {
      return log_of_positive<T>(value < floor ? floor : value) * kMinusLog10OfE + value * 0;
    }));
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA
