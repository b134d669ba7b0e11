// Calling a user's function of one spectrum. Each returns false if the function fails.
#pragma once

#include <algorithm>
#include <limits>

#include "runner/program.hpp"
#include "runner/tile/store.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// The function gets `copy`, since it may change its argument. That may be `spectrum` itself.
// A spectrum that is not finite gives NaN, without a call.
template <class T>
bool call_on_row(const op::Callback<T>& stage, const T* spectrum, T* copy, T* values) {
  const size_t bands = stage.inputs;
  std::make_unsigned_t<Bits<T>> is_spoilt = 0;
  for (size_t band = 0; band < bands; ++band) {
    const T value = spectrum[band];
    copy[band] = value;
    is_spoilt |= value * 0 == 0 ? 0U : 1U;
  }
  if (is_spoilt == 0) return stage.function(copy, values) == 0;
  std::fill_n(values, stage.outputs, std::numeric_limits<T>::quiet_NaN());
  return true;
}

template <class T>
bool call_on_tile(const op::Callback<T>& stage, const T* tile, size_t count, T* out) {
  T* spectra = out + stage.outputs * kLanes<T>;
  T* values = spectra + stage.inputs * kLanes<T>;
  store(tile, stage.inputs, count, spectra);
  std::fill_n(out, stage.outputs * kLanes<T>, T{});
  for (size_t lane = 0; lane < count; ++lane) {
    T* spectrum = spectra + lane * stage.inputs;
    if (!call_on_row(stage, spectrum, spectrum, values)) return false;
    for (size_t row = 0; row < stage.outputs; ++row) out[row * kLanes<T> + lane] = values[row];
  }
  return true;
}

}  // namespace phytospec::PHYTOSPEC_ISA
