// The mean of many decision trees.
#pragma once

#include <algorithm>
#include <cstdint>

#include "runner/stage.hpp"
#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// Up to this many nodes, testing them all on whole vectors beats walking each pixel down.
template <class T>
constexpr size_t kMostSwept = 12 * kLanes<T>;
// Up to this many rows of values, which pure leaves share, vectors count how often each is reached.
constexpr size_t kMostCounted = 24;

// A tree's nodes: its leaves, then its splits, with each one after its children.
struct Tree {
  const Node* nodes;
  size_t leaves;
  size_t size;
};

// Gives every node the leaf that each pixel would reach from it, from the bottom up.
template <class T>
PHYTOSPEC_INLINE void sweep(const Tree& tree, const Lanes<T>* in, Lanes<T>& rows) {
  Lanes<T> reached[kMostSwept<T>];
  for (size_t index = 0; index < tree.leaves; ++index) {
    reached[index].set(Lanes<T>{} + T{tree.nodes[index].threshold});
  }
  for (size_t index = tree.leaves; index < tree.size; ++index) {
    const Node node = tree.nodes[index];
    PHYTOSPEC_UNROLL
    for (size_t part = 0; part < kParts; ++part) {
      reached[index].part[part] = in[node.feature].part[part] > T{node.threshold}
                                      ? reached[node.children[1]].part[part]
                                      : reached[node.children[0]].part[part];
    }
  }
  rows.set(reached[tree.size - 1]);
}

// Walks several pixels at once and without branches, so that their loads overlap.
template <class T>
PHYTOSPEC_INLINE void walk(const Tree& tree, const T* in, T* rows) {
  constexpr size_t kTogether = std::min<size_t>(kLanes<T>, 16);
  for (size_t first = 0; first < kLanes<T>; first += kTogether) {
    uint32_t places[kTogether];
    std::fill_n(places, kTogether, tree.size - 1);
    for (uint32_t last = places[0]; last >= tree.leaves;) {
      last = 0;
      PHYTOSPEC_UNROLL
      for (size_t lane = 0; lane < kTogether; ++lane) {
        const Node& node = tree.nodes[places[lane]];
        places[lane] = node.children[in[node.feature * kLanes<T> + first + lane] > node.threshold];
        last = std::max(last, places[lane]);
      }
    }
    for (size_t lane = 0; lane < kTogether; ++lane) {
      rows[first + lane] = tree.nodes[places[lane]].threshold;
    }
  }
}

template <class T>
void forest(const Stage<T>& stage, T* tile, T* result) {
  Lanes<T>* in = as_lanes(tile);
  Lanes<T>* out = as_lanes(result);
  const Lanes<T> zero = zero_if_finite(in, stage.inputs);
  for (size_t row = 0; row < stage.outputs; ++row) out[row].set(zero);
  if constexpr (sizeof(T) > sizeof(float)) {  // scikit-learn's trees see float32.
    for (size_t place = 0; place < stage.inputs * kLanes<T>; ++place) {
      tile[place] = static_cast<float>(tile[place]);
    }
  }
  const size_t values = stage.table.size() / stage.outputs;
  const size_t counted = values <= kMostCounted ? values : 0;
  const size_t trees = stage.starts.size() / 2;
  Lanes<T> counts[kMostCounted]{};
  for (size_t index = 0; index < trees; ++index) {
    const size_t* bounds = stage.starts.data() + 2 * index;
    const Tree tree{stage.nodes.data() + bounds[0], bounds[1] - bounds[0], bounds[2] - bounds[0]};
    alignas(kVectorBytes) T rows[kLanes<T>];
    if (tree.size <= kMostSwept<T>) {
      sweep(tree, in, *as_lanes(rows));
    } else {
      walk(tree, tile, rows);
    }
    for (size_t value = 0; value < counted; ++value) {
      counts[value] += as_lanes(rows)->map([&](Vector<T> reached) {
        return reached == static_cast<T>(value) ? splat(T(1)) : Vector<T>{};
      });
    }
    for (size_t lane = 0; counted == 0 && lane < kLanes<T>; ++lane) {
      const T* added = stage.table.data() + static_cast<uint32_t>(rows[lane]) * stage.outputs;
      for (size_t row = 0; row < stage.outputs; ++row) result[row * kLanes<T> + lane] += added[row];
    }
  }
  for (size_t row = 0; row < stage.outputs; ++row) {
    for (size_t value = 0; value < counted; ++value) {
      out[row] += counts[value] * stage.table[value * stage.outputs + row];
    }
    out[row].set(out[row].map([&](Vector<T> sum) { return sum / static_cast<T>(trees); }));
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA
