// Ways to convolve along one axis. A rule turns `kTerms` neighbouring inputs into as many terms,
// and the taps into as many weights. The products of the two then give `kOutputs` neighbouring
// outputs. Each `_back` is a transpose, for gradients. A value is a number or a vector.
#pragma once

#include <cstddef>

#include "simd/hints.hpp"

namespace phytospec::rule {

// The definition itself.
template <size_t Taps>
struct Direct {
  static constexpr size_t kTaps = Taps, kOutputs = 1, kTerms = Taps;

  static constexpr double share(size_t term, size_t tap) { return term == tap ? 1 : 0; }

  template <class V>
  static PHYTOSPEC_INLINE void inputs(const V* d, V* t) {
    PHYTOSPEC_UNROLL
    for (size_t at = 0; at < Taps; ++at) t[at] = d[at];
  }
  template <class V>
  static PHYTOSPEC_INLINE void inputs_back(const V* t, V* d) {
    inputs(t, d);
  }
  template <class V>
  static PHYTOSPEC_INLINE void outputs(const V* m, V* y) {
    y[0] = m[0];
    PHYTOSPEC_UNROLL
    for (size_t at = 1; at < Taps; ++at) y[0] += m[at];
  }
  template <class V>
  static PHYTOSPEC_INLINE void outputs_back(const V* y, V* m) {
    PHYTOSPEC_UNROLL
    for (size_t at = 0; at < Taps; ++at) m[at] = y[0];
  }
};

// Winograd's F(2, 3). Even in its rounding, an output depends on its own three inputs alone.
struct WinogradPair {
  static constexpr size_t kTaps = 3, kOutputs = 2, kTerms = 4;

  static constexpr double share(size_t term, size_t tap) {
    constexpr double kShares[4][3] = {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
    return kShares[term][tap];
  }

  template <class V>
  static PHYTOSPEC_INLINE void inputs(const V* d, V* t) {
    t[0] = d[0] - d[2];
    t[1] = d[1] + d[2];
    t[2] = d[2] - d[1];
    t[3] = d[1] - d[3];
  }
  template <class V>
  static PHYTOSPEC_INLINE void inputs_back(const V* t, V* d) {
    d[0] = t[0];
    d[1] = t[1] - t[2] + t[3];
    d[2] = t[1] + t[2] - t[0];
    d[3] = -t[3];
  }
  template <class V>
  static PHYTOSPEC_INLINE void outputs(const V* m, V* y) {
    y[0] = m[0] + (m[1] + m[2]);
    y[1] = m[1] - m[2] - m[3];
  }
  template <class V>
  static PHYTOSPEC_INLINE void outputs_back(const V* y, V* m) {
    m[0] = y[0];
    m[1] = y[0] + y[1];
    m[2] = y[0] - y[1];
    m[3] = -y[1];
  }
};

// Winograd's F(4, 3). In its rounding, every output depends on the four middle inputs.
template <class T>
struct WinogradFour {
  static constexpr size_t kTaps = 3, kOutputs = 4, kTerms = 6;
  // It evaluates at 0, infinity, and plus and minus this and its inverse. The usual 1 and 2 give
  // about twice the rounding error.
  static constexpr double kPoint = 1.5;
  static constexpr T kFar = kPoint, kFar2 = kPoint * kPoint, kFar3 = kPoint * kPoint * kPoint;
  static constexpr T kNear = 1 / kPoint, kNear2 = 1 / (kPoint * kPoint);
  static constexpr T kNear3 = 1 / (kPoint * kPoint * kPoint);

  static constexpr double share(size_t term, size_t tap) {
    if (term == 0 || term == 5) return tap == term * 2 / 5 ? 1 : 0;
    const double point = (term < 3 ? 1 / kPoint : kPoint) * (term % 2 == 1 ? 1 : -1);
    const double powers[] = {1, point, point * point};
    return powers[tap] / (2 * (powers[2] * powers[2] - 1));
  }

  template <class V>
  static PHYTOSPEC_INLINE void inputs(const V* d, V* t) {
    const V even = d[4] - d[2] * kFar2;
    const V odd = d[3] - d[1] * kFar2;
    const V far_even = d[4] - d[2] * kNear2;
    const V far_odd = d[3] - d[1] * kNear2;
    t[0] = d[0] + even - d[2] * kNear2;
    t[1] = even + odd * kNear;
    t[2] = even - odd * kNear;
    t[3] = far_even + far_odd * kFar;
    t[4] = far_even - far_odd * kFar;
    t[5] = d[1] + d[5] - d[3] * (kNear2 + kFar2);
  }
  template <class V>
  static PHYTOSPEC_INLINE void inputs_back(const V* t, V* d) {
    const V even = t[1] + t[2];
    const V odd = (t[1] - t[2]) * kNear;
    const V far_even = t[3] + t[4];
    const V far_odd = (t[3] - t[4]) * kFar;
    d[0] = t[0];
    d[1] = t[5] - odd * kFar2 - far_odd * kNear2;
    d[2] = t[0] * -(kNear2 + kFar2) - even * kFar2 - far_even * kNear2;
    d[3] = odd + far_odd - t[5] * (kNear2 + kFar2);
    d[4] = t[0] + even + far_even;
    d[5] = t[5];
  }
  template <class V>
  static PHYTOSPEC_INLINE void outputs(const V* m, V* y) {
    const V sum = m[1] + m[2];
    const V difference = m[1] - m[2];
    const V far_sum = m[3] + m[4];
    const V far_difference = m[3] - m[4];
    y[0] = m[0] + sum + far_sum;
    y[1] = difference * kNear + far_difference * kFar;
    y[2] = sum * kNear2 + far_sum * kFar2;
    y[3] = m[5] + difference * kNear3 + far_difference * kFar3;
  }
  template <class V>
  static PHYTOSPEC_INLINE void outputs_back(const V* y, V* m) {
    const V sum = y[0] + y[2] * kNear2;
    const V difference = y[1] * kNear + y[3] * kNear3;
    const V far_sum = y[0] + y[2] * kFar2;
    const V far_difference = y[1] * kFar + y[3] * kFar3;
    m[0] = y[0];
    m[1] = sum + difference;
    m[2] = sum - difference;
    m[3] = far_sum + far_difference;
    m[4] = far_sum - far_difference;
    m[5] = y[3];
  }
};

}  // namespace phytospec::rule
