// Models that compare each pixel with stored points: Gaussian kernel machines and neighbours.
#pragma once

#include <algorithm>
#include <limits>

#include "runner/program.hpp"
#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// Calls visit(point, squared distance) for each point in turn. Differences, unlike dot products,
// lose nothing to spectra that are large and alike.
template <class T, class Visit>
PHYTOSPEC_INLINE void for_each_distance(const op::Points<T>& stage, const Lanes<T>* in,
                                        Visit visit) {
  constexpr size_t kPoints = kManyRegisters ? 8 : 4;
  const size_t bands = stage.inputs;
  const size_t count = stage.points.size() / bands;
  for (size_t first = 0; first < count; first += kPoints) {
    const T* points[kPoints];
    Lanes<T> sums[kPoints];
    PHYTOSPEC_UNROLL
    for (size_t row = 0; row < kPoints; ++row) {
      points[row] = stage.points.data() + std::min(first + row, count - 1) * bands;
      sums[row].set(Lanes<T>{});
    }
    for (size_t band = 0; band < bands; ++band) {
      PHYTOSPEC_UNROLL
      for (size_t row = 0; row < kPoints; ++row) {
        const Lanes<T> difference = in[band] - points[row][band];
        sums[row] += difference * difference;
      }
    }
    Lanes<T> distances[kPoints];  // A copy, so that `sums` can stay in registers.
    PHYTOSPEC_UNROLL
    for (size_t row = 0; row < kPoints; ++row) distances[row].set(sums[row]);
    for (size_t row = 0; row < std::min(kPoints, count - first); ++row) {
      visit(first + row, distances[row]);
    }
  }
}

template <class T>
void apply(const op::GaussianKernel<T>& stage, const Tile<T>& tile, Lanes<T>* out) {
  const Lanes<T>* in = tile.rows;
  const T level = stage.level;
  const T rate = -stage.gamma;
  const Lanes<T> zero = zero_if_finite(in, stage.inputs);
  for (size_t row = 0; row < stage.outputs; ++row) out[row].set(zero + stage.bias[row]);
  for_each_distance(stage, in, [&](size_t point, const Lanes<T>& distance) {
    const Lanes<T> likeness = (distance * rate).map(exp_of_negative<T>) - level;
    const T* weights = stage.values.data() + point * stage.outputs;
    for (size_t row = 0; row < stage.outputs; ++row) {
      if (weights[row] != 0) out[row] += likeness * weights[row];
    }
  });
}

template <class T>
void apply(const op::Neighbours<T>& stage, const Tile<T>& tile, Lanes<T>* out) {
  const Lanes<T>* in = tile.rows;
  const size_t count = stage.count;
  const bool by_distance = stage.by_distance;
  // In each lane, the nearest points so far, nearest first. Of equals, the earlier stays ahead.
  Vector<T> least[kParts][op::kMostNeighbours];
  Vector<T> nearest[kParts][op::kMostNeighbours];
  for (size_t part = 0; part < kParts; ++part) {
    std::fill_n(least[part], count, splat(std::numeric_limits<T>::infinity()));
    std::fill_n(nearest[part], count, Vector<T>{});
  }
  for_each_distance(stage, in, [&](size_t point, const Lanes<T>& distances) {
    for (size_t part = 0; part < kParts; ++part) {
      const Vector<T> distance = distances.part[part];
      const Vector<T> number = splat(static_cast<T>(point));
      for (size_t place = count; place-- > 0;) {
        const auto enters = distance < least[part][place];
        least[part][place] = enters ? distance : least[part][place];
        nearest[part][place] = enters ? number : nearest[part][place];
        if (place == 0) break;
        const auto passes = distance < least[part][place - 1];
        least[part][place] = passes ? least[part][place - 1] : least[part][place];
        nearest[part][place] = passes ? nearest[part][place - 1] : nearest[part][place];
      }
    }
  });
  const Lanes<T> zero = zero_if_finite(in, stage.inputs);
  for (size_t row = 0; row < stage.outputs; ++row) out[row].set(zero);
  for (size_t part = 0; part < kParts; ++part) {
    Vector<T> total{};
    for (size_t place = 0; place < count; ++place) {
      Vector<T> weight = splat(T(1));
      if (by_distance) {
        weight = 1 / square_root<T>(least[part][place] + std::numeric_limits<T>::min());
      }
      total += weight;
      for (size_t lane = 0; lane < kWidth<T>; ++lane) {
        const T* values =
            stage.values.data() + static_cast<size_t>(nearest[part][place][lane]) * stage.outputs;
        for (size_t row = 0; row < stage.outputs; ++row) {
          out[row].part[part][lane] += weight[lane] * values[row];
        }
      }
    }
    for (size_t row = 0; row < stage.outputs; ++row) out[row].part[part] /= total;
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA
