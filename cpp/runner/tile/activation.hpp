// Functions of each value on its own, as networks and kernel machines use them.
#pragma once

#include "runner/stage.hpp"
#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// All of these keep NaN.

template <class T>
PHYTOSPEC_INLINE Vector<T> relu(Vector<T> x) {
  return x < 0 ? Vector<T>{} : x;
}

template <class T>
PHYTOSPEC_INLINE Vector<T> logistic(Vector<T> x) {
  const Vector<T> small = exp_of_negative<T>(-magnitude<T>(x));
  return (x < 0 ? small : splat(T(1))) / (1 + small);
}

template <class T>
PHYTOSPEC_INLINE Vector<T> hyperbolic_tangent(Vector<T> x) {
  const Vector<T> small = exp_of_negative<T>(-2 * magnitude<T>(x));
  const Vector<T> size = (1 - small) / (1 + small);
  return x < 0 ? -size : size;
}

template <class T, class Function>
PHYTOSPEC_INLINE void activate(const Stage<T>& stage, Lanes<T>* tile, Function function) {
  for (size_t row = 0; row < stage.inputs; ++row) tile[row].set(tile[row].map(function));
}

template <class T>
void power(const Stage<T>& stage, Lanes<T>* tile) {
  activate(stage, tile, [degree = stage.starts[0]](Vector<T> x) {
    Vector<T> product = x;
    for (size_t factor = 1; factor < degree; ++factor) product *= x;
    return product;
  });
}

}  // namespace phytospec::PHYTOSPEC_ISA
