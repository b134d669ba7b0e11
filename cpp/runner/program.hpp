#pragma once

#include <cstddef>
#include <stdexcept>
#include <vector>

#include "runner/operations/operations.hpp"

namespace phytospec {

struct CallbackFailed : std::invalid_argument {
  CallbackFailed()
      : std::invalid_argument(
            "The PixelFunction raised an exception, or returned another number of values, for some "
            "spectrum.") {}
};

// A chain of stages whose sizes and indices were checked, so the kernels need not check them.
template <class T>
class Program {  // NOLINT(misc-no-recursion): a sum holds programs.
 public:
  explicit Program(size_t inputs)
      : inputs_(inputs), outputs_(inputs), widest_(inputs), cost_(inputs) {}

  void append(Stage<T> stage);

  [[nodiscard]] const std::vector<Stage<T>>& stages() const { return stages_; }
  [[nodiscard]] size_t inputs() const { return inputs_; }
  [[nodiscard]] size_t outputs() const { return outputs_; }
  [[nodiscard]] size_t widest() const { return widest_; }
  // Roughly, the operations for one pixel.
  [[nodiscard]] size_t cost() const { return cost_; }
  [[nodiscard]] size_t products() const { return products_; }
  // The stages before the first that costs far more than moving its pixels to another tile.
  [[nodiscard]] size_t cheap_stages() const { return cheap_stages_; }
  [[nodiscard]] bool has_callback() const { return has_callback_; }

 private:
  std::vector<Stage<T>> stages_;
  size_t inputs_;
  size_t outputs_;
  size_t widest_;
  size_t cost_;
  size_t products_{};
  size_t cheap_stages_{};
  bool has_callback_{};
};

}  // namespace phytospec
