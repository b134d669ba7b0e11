#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runner/operations/base.hpp"

namespace phytospec::op {

// A split sends a pixel to children[1] if its feature is above the threshold. A leaf is its own
// two children, and its threshold is a row of the forest's values. Children count from their tree.
struct Node {
  float threshold;
  uint32_t feature;
  uint32_t children[2];
};

// Once prepared, roots and children count from the first node of all, or are this plus a leaf's
// row.
constexpr uint32_t kLeaf = 1U << 31U;

template <class T>
struct Forest : Base {
  static constexpr const char* kName = "forest";
  std::vector<size_t> bounds;  // Each tree's first leaf and first split, then the end of the last.
  std::vector<Node> nodes;
  std::vector<T> values;  // A row of outputs for each distinct leaf.
  std::vector<size_t> roots;

  template <class Field>
  void fields(const Field& field) {
    field("bounds", bounds);
    field("nodes", nodes);
    field("values", values);
  }

  bool prepare() {
    if (!has_trees()) return false;
    for (size_t tree = 0; tree + 2 < bounds.size(); tree += 2) {
      const auto link = [&](size_t node) {
        const auto row = [&] { return static_cast<uint32_t>(nodes[node].threshold); };
        return node < bounds[tree + 1] ? kLeaf + row() : static_cast<uint32_t>(node);
      };
      for (size_t split = bounds[tree + 1]; split < bounds[tree + 2]; ++split) {
        for (uint32_t& child : nodes[split].children) child = link(bounds[tree] + child);
      }
      roots.push_back(link(bounds[tree + 2] - 1));
    }
    return true;
  }

  [[nodiscard]] size_t products() const { return 2 * nodes.size(); }

 private:
  // Every walk must stay in its tree, and end at a leaf.
  [[nodiscard]] bool has_trees() const {
    const size_t rows = values.size() / outputs;
    if (bounds.size() < 3 || bounds.size() % 2 == 0 || bounds.back() != nodes.size() ||
        !std::is_sorted(bounds.begin(), bounds.end()) || rows > kMostRows ||
        nodes.size() >= kLeaf) {
      return false;
    }
    for (size_t tree = 0; tree + 2 < bounds.size(); tree += 2) {
      const size_t leaves = bounds[tree + 1] - bounds[tree];
      if (leaves == 0) return false;
      for (size_t index = 0; index < bounds[tree + 2] - bounds[tree]; ++index) {
        const Node& node = nodes[bounds[tree] + index];
        const auto [low, high] = std::minmax(node.children[0], node.children[1]);
        const bool is_leaf = low == index && high == index && node.threshold >= 0 &&
                             node.threshold < static_cast<float>(rows);
        if (node.feature >= inputs || !(index < leaves ? is_leaf : high < index)) return false;
      }
    }
    return true;
  }
};

}  // namespace phytospec::op
