// From class scores to probabilities and labels.
#pragma once

#include <algorithm>
#include <limits>

#include "runner/program.hpp"
#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

template <class T>
void apply_in_place(const op::Softmax& stage, Lanes<T>* tile) {
  const size_t classes = stage.inputs;
  for (size_t part = 0; part < kParts; ++part) {
    Vector<T> highest = tile[0].part[part];
    for (size_t row = 1; row < classes; ++row) {
      highest = tile[row].part[part] > highest ? tile[row].part[part] : highest;
    }
    Vector<T> total{};
    for (size_t row = 0; row < classes; ++row) {
      tile[row].part[part] = exp_of_negative<T>(tile[row].part[part] - highest);
      total += tile[row].part[part];
    }
    const Vector<T> gain = 1 / total;
    for (size_t row = 0; row < classes; ++row) tile[row].part[part] *= gain;
  }
}

// From the margin of each pair of classes (i before j, positive for i) to each class's log odds.
template <class T>
void apply(const op::Vote& stage, const Tile<T>& margins, Lanes<T>* scores) {
  const size_t classes = stage.outputs;
  for (size_t part = 0; part < kParts; ++part) {
    Vector<T> most = splat(T(-1));
    Vector<T> winner{};
    Vector<T> highest = splat(-std::numeric_limits<T>::infinity());
    for (size_t own = 0; own < classes; ++own) {
      Vector<T> votes{};
      Vector<T> score{};
      for (size_t other = 0; other < classes; ++other) {
        if (other == own) continue;
        const auto [first, second] = std::minmax(own, other);
        const size_t pair = first * (2 * classes - first - 3) / 2 + second - 1;
        const Vector<T> margin = margins.rows[pair].part[part];
        const auto wins = own < other ? margin > 0 : margin <= 0;
        votes += wins ? splat(T(1)) : Vector<T>{};
        const Vector<T> size = magnitude<T>(margin);
        score -= log_of_positive<T>(1 + exp_of_negative<T>(-size)) + (wins ? size * 0 : size);
      }
      winner = votes > most ? splat(static_cast<T>(own)) : winner;
      most = votes > most ? votes : most;
      highest = score > highest ? score : highest;
      scores[own].part[part] = score;
    }
    for (size_t own = 0; own < classes; ++own) {
      Vector<T>& score = scores[own].part[part];
      score = winner == static_cast<T>(own) ? highest + T(1e-3) + score * 0 : score;
    }
  }
}

template <class T>
void label(const T* tile, size_t channels, size_t count, uint16_t* labels) {
  int32_t winners[kLanes<T>];
  for (size_t part = 0; part < kParts; ++part) {
    Vector<T> highest = splat(-std::numeric_limits<T>::infinity());
    Vector<T> winner{};
    Vector<T> zero_if_known{};
    for (size_t channel = 0; channel < channels; ++channel) {
      const Vector<T> value = as_lanes(tile)[channel].part[part];
      winner = value > highest ? splat(static_cast<T>(channel + 1)) : winner;
      highest = value > highest ? value : highest;
      zero_if_known += value * 0;
    }
    winner = zero_if_known == 0 ? winner : Vector<T>{};
    write(winners + part * kWidth<T>,
          __builtin_convertvector(winner, typename VectorOf<int32_t, kWidth<T>>::type));
  }
  for (size_t lane = 0; lane < count; ++lane) labels[lane] = static_cast<uint16_t>(winners[lane]);
}

}  // namespace phytospec::PHYTOSPEC_ISA
