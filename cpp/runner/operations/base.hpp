// What every operation has. `phytospec.engine.stages` defines their meaning.
#pragma once

#include <cstddef>

namespace phytospec::op {

// Rows are numbered in floats.
constexpr size_t kMostRows = size_t{1} << 24U;

// An operation also has `kName`, by which Python asks for it, and hides what it needs of these.
struct Base {
  size_t inputs{};
  size_t outputs{};

  // Calls field(name, member) for each member that Python gives.
  template <class Field>
  void fields(const Field& /*field*/) {}
  // Works out the other members, and says whether all sizes and indices fit.
  [[nodiscard]] bool prepare() const { return outputs == inputs; }
  // Roughly, the multiply-adds for one pixel.
  [[nodiscard]] static size_t products() { return 0; }
  // The rows of a tile that its kernel uses after its outputs.
  [[nodiscard]] static size_t scratch() { return 0; }
};

}  // namespace phytospec::op
