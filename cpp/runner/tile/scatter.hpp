// Scatter corrections: a shift and a scale from two sums over the spectrum.
#pragma once

#include "runner/program.hpp"
#include "runner/tile/bands.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// A spectrum's mean, as one band's level and the mean of what remains. Without that shift, rounding
// noise would swamp a nearly flat spectrum.
template <class T>
struct Mean {
  Lanes<T> origin;
  Lanes<T> rest;

  [[nodiscard]] PHYTOSPEC_INLINE Lanes<T> taken_from(const Lanes<T>& value) const {
    return (value - origin) - rest;
  }
};

template <class T, class Bands>
PHYTOSPEC_INLINE Mean<T> mean_of(const Bands& bands, size_t count) {
  const Lanes<T> origin = bands.middle();
  const Lanes<T> sum = bands.sum([&](const auto& value, auto /*here*/) { return value - origin; });
  return {origin, sum * (1 / static_cast<T>(count))};
}

// Standard normal variate (Barnes et al., 1989). A flat spectrum becomes zero.
template <class T, class Bands>
void correct(const op::Snv<T>& stage, Bands bands) {
  const Mean<T> mean = mean_of<T>(bands, stage.inputs);
  // Dividing by the total size first keeps the squares in range, whatever the unit.
  const Lanes<T> size = bands.sum([&](const auto& value, auto /*here*/) {
    return (value - mean.origin).map([](Vector<T> shifted) { return magnitude<T>(shifted); });
  });
  const Lanes<T> unit = size.map(inverse_or_zero<T>);
  const Lanes<T> squares = bands.sum([&](const auto& value, auto /*here*/) {
    const Lanes<T> centred = mean.taken_from(value) * unit;
    return centred * centred;
  });
  const Lanes<T> gain =
      unit * (squares * (1 / stage.degrees_of_freedom)).map([](Vector<T> variance) {
        return inverse_or_zero<T>(square_root<T>(variance));
      });
  bands.replace([&](const auto& value, auto /*here*/) { return mean.taken_from(value) * gain; });
}

// Multiplicative scatter correction (Geladi et al., 1985). A flat spectrum becomes the
// reference's mean.
template <class T, class Bands>
void correct(const op::Msc<T>& stage, Bands bands) {
  const T* weights = stage.slope_weights.data();
  const T level = stage.reference_mean;
  const Mean<T> mean = mean_of<T>(bands, stage.inputs);
  const Lanes<T> slope = bands.sum(
      [&](const auto& value, auto here) { return (value - mean.origin) * here(weights); });
  const Lanes<T> gain = slope.map(inverse_or_zero<T>);
  bands.replace(
      [&](const auto& value, auto /*here*/) { return mean.taken_from(value) * gain + level; });
}

// What is left of MSC once it has been merged into a matrix whose last row gives the slope.
template <class T>
void apply_in_place(const op::Quotient<T>& stage, Lanes<T>* tile) {
  const Lanes<T> gain = tile[stage.outputs].map(inverse_or_zero<T>);
  for (size_t row = 0; row < stage.outputs; ++row)
    tile[row].set(tile[row] * gain + stage.bias[row]);
}

}  // namespace phytospec::PHYTOSPEC_ISA
