// Scatter corrections: a shift and a scale from two sums over the spectrum.
#pragma once

#include "runner/program.hpp"
#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// Subtracts one band's level from the tile, and returns the mean of what remains. Without the
// shift, rounding noise would swamp a nearly flat spectrum.
template <class T>
PHYTOSPEC_INLINE Lanes<T> shift_and_average(Lanes<T>* tile, size_t bands) {
  Lanes<T> origin;
  origin.set(tile[bands / 2]);
  const Lanes<T> sum = sum_over<T>(bands, [&](size_t band) {
    const Lanes<T> shifted = tile[band] - origin;
    tile[band].set(shifted);
    return shifted;
  });
  return sum * (1 / static_cast<T>(bands));
}

// Standard normal variate (Barnes et al., 1989). A flat spectrum becomes zero.
template <class T>
void apply_in_place(const op::Snv<T>& stage, Lanes<T>* tile) {
  const size_t bands = stage.inputs;
  const Lanes<T> mean = shift_and_average(tile, bands);
  // Dividing by the total size first keeps the squares in range, whatever the unit.
  const Lanes<T> size = sum_over<T>(bands, [&](size_t band) {
    return tile[band].map([](Vector<T> value) { return magnitude<T>(value); });
  });
  const Lanes<T> unit = size.map(inverse_or_zero<T>);
  const Lanes<T> squares = sum_over<T>(bands, [&](size_t band) {
    const Lanes<T> centred = (tile[band] - mean) * unit;
    return centred * centred;
  });
  const Lanes<T> gain =
      unit * (squares * (1 / stage.degrees_of_freedom)).map([](Vector<T> variance) {
        return inverse_or_zero<T>(square_root<T>(variance));
      });
  for (size_t band = 0; band < bands; ++band) tile[band].set((tile[band] - mean) * gain);
}

// Multiplicative scatter correction (Geladi et al., 1985). A flat spectrum becomes the
// reference's mean.
template <class T>
void apply_in_place(const op::Msc<T>& stage, Lanes<T>* tile) {
  const size_t bands = stage.inputs;
  const T* weights = stage.slope_weights.data();
  const T level = stage.reference_mean;
  const Lanes<T> mean = shift_and_average(tile, bands);
  const Lanes<T> slope =
      sum_over<T>(bands, [&](size_t band) { return tile[band] * weights[band]; });
  const Lanes<T> gain = slope.map(inverse_or_zero<T>);
  for (size_t band = 0; band < bands; ++band) tile[band].set((tile[band] - mean) * gain + level);
}

// What is left of MSC once it has been merged into a matrix whose last row gives the slope.
template <class T>
void apply_in_place(const op::Quotient<T>& stage, Lanes<T>* tile) {
  const Lanes<T> gain = tile[stage.outputs].map(inverse_or_zero<T>);
  for (size_t row = 0; row < stage.outputs; ++row)
    tile[row].set(tile[row] * gain + stage.bias[row]);
}

}  // namespace phytospec::PHYTOSPEC_ISA
