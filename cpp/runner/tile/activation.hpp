// Functions of each value on its own, as networks and kernel machines use them.
#pragma once

#include "runner/program.hpp"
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
  if constexpr (std::is_same_v<T, float>) {
    // A ratio of polynomials, fitted to a relative error of 2e-8 for x up to 9.
    x = x > 9 ? splat(9.F) : x;
    x = x < -9 ? splat(-9.F) : x;
    const Vector<T> s = x * x;
    const Vector<T> above =
        ((1.34198244e-8F * s + 2.06612641e-5F) * s + 3.49899616e-3F) * s + 0.133839803F;
    const Vector<T> below =
        ((7.80473031e-7F * s + 3.29103851e-4F) * s + 2.58902067e-2F) * s + 0.467173018F;
    return x * (above * s + 1) / (below * s + 1);
  }
  const Vector<T> small = exp_of_negative<T>(-2 * magnitude<T>(x));
  const Vector<T> size = (1 - small) / (1 + small);
  return x < 0 ? -size : size;
}

template <class T, class Function>
PHYTOSPEC_INLINE void activate(const op::Base& stage, Lanes<T>* tile, Function function) {
  // Adding zero times the input keeps an infinite pixel from getting a finite answer.
  for (size_t row = 0; row < stage.inputs; ++row) {
    tile[row].set(tile[row].map(function) + tile[row] * T{0});
  }
}

template <class T>
void apply_in_place(const op::Relu& stage, Lanes<T>* tile) {
  activate(stage, tile, relu<T>);
}

template <class T>
void apply_in_place(const op::Tanh& stage, Lanes<T>* tile) {
  activate(stage, tile, hyperbolic_tangent<T>);
}

template <class T>
void apply_in_place(const op::Logistic& stage, Lanes<T>* tile) {
  activate(stage, tile, logistic<T>);
}

template <class T>
void apply_in_place(const op::Power& stage, Lanes<T>* tile) {
  activate(stage, tile, [degree = stage.degree](Vector<T> x) {
    Vector<T> product = x;
    for (size_t factor = 1; factor < degree; ++factor) product *= x;
    return product;
  });
}

}  // namespace phytospec::PHYTOSPEC_ISA
