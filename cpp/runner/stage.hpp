// The steps that the runner applies to a tile. `phytospec.plan.stages` defines their meaning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace phytospec {

enum class Operation : uint8_t {
  affine,
  snv,
  msc,
  quotient,
  detrend,
  absorbance,
  callback,
  softmax,
  relu,
  tanh,
  logistic,
  power,
  gaussian_kernel,
  neighbours,
  forest,
  vote,
  convolution,
  sum
};

// The sizes of a convolution. Its weights are (filters, width, channels).
struct Layer {
  size_t filters;
  size_t width;
  size_t channels;
  size_t margin;     // How far before the input the first window starts.
  size_t positions;  // Before pooling. The last pool may be short.
  size_t pool;
  Operation activation;  // relu, tanh, or any other for none.
};

// A filter's weights for Winograd's F(4, 3), and then for F(2, 3).
constexpr size_t kWinogradTerms = 6 + 4;
// F(4, 3) evaluates at 0, infinity, and plus and minus this and its inverse. The usual 1 and 2
// give about twice the rounding error.
constexpr double kWinogradPoint = 1.5;

constexpr size_t kMostNeighbours = 64;

// A split sends a pixel to children[1] if its feature is above the threshold. A leaf is its own
// two children, and its threshold is a row of the stage's table. Children count from their tree.
struct Node {
  float threshold;
  uint32_t feature;
  uint32_t children[2];
};

// Program::append rewrites a forest for the kernel. `starts` become the trees' roots. They and the
// children then count from the first node of all, or are this plus a leaf's row.
constexpr uint32_t kLeaf = 1U << 31U;

template <class T>
class Program;

template <class T>
struct Stage {
  Operation operation{};
  size_t inputs{};
  size_t outputs{};
  // affine: output i is bias[i] + weights[i * width ...] . input[starts[i] ...].
  // msc: `weights` give the slope against the reference. detrend: they are curves, row by row.
  // gaussian_kernel and neighbours: `weights` are points, row by row.
  // `starts` are also: for power, the degree; for neighbours, their count and whether nearer ones
  // weigh more; for forest, each tree's first leaf and first split, and the end of the last tree.
  std::vector<size_t> starts;
  std::vector<T> weights;
  std::vector<T> bias;
  // affine: the sum of every row of weights, if they share one. snv: the degrees of freedom.
  // msc: the reference's mean. absorbance: the least reflectance. gaussian_kernel: gamma.
  std::optional<T> constant;
  // A row of outputs for each point, or for a forest's leaves. For a convolution, Program::append
  // sets it to (filters, kWinogradTerms, channels) where that pays.
  std::vector<T> table;
  std::vector<Node> nodes;
  // A user's compiled function. It returns 0 on success, and skips pixels that are not finite.
  int (*callback)(const T* in, T* out, size_t lanes){};
  Layer layer{};
  std::vector<Program<T>> branches{};  // Those whose results a sum adds up.
  size_t width{};                      // Set by Program::append.
};

// A chain of stages whose sizes and indices were checked, so the kernels need not check them.
template <class T>
class Program {
 public:
  explicit Program(size_t inputs) : inputs_(inputs), widest_(inputs), cost_(inputs) {}

  void append(Stage<T> stage);

  [[nodiscard]] const std::vector<Stage<T>>& stages() const { return stages_; }
  [[nodiscard]] size_t inputs() const { return inputs_; }
  [[nodiscard]] size_t outputs() const {
    return stages_.empty() ? inputs_ : stages_.back().outputs;
  }
  [[nodiscard]] size_t widest() const { return widest_; }
  // Roughly, the operations for one pixel.
  [[nodiscard]] size_t cost() const { return cost_; }
  // The stages before the first that costs far more than moving its pixels to another tile.
  [[nodiscard]] size_t cheap_stages() const { return cheap_stages_; }

 private:
  std::vector<Stage<T>> stages_;
  size_t inputs_;
  size_t widest_;
  size_t cost_;
  size_t cheap_stages_{};
};

}  // namespace phytospec
