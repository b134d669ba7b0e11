#include "runner/stage.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "support/buffer.hpp"

namespace phytospec {
namespace {

// Rows are numbered in floats.
constexpr size_t kMostRows = size_t{1} << 24U;

template <class T>
bool has_points(const Stage<T>& stage) {
  const size_t count = stage.weights.size() / stage.inputs;
  return count > 0 && count <= kMostRows && stage.weights.size() == count * stage.inputs &&
         stage.table.size() == count * stage.outputs;
}

// Every walk must stay in its tree, and end at a leaf.
template <class T>
bool has_trees(const Stage<T>& stage) {
  const auto& bounds = stage.starts;
  const size_t rows = stage.table.size() / stage.outputs;
  if (bounds.size() < 3 || bounds.size() % 2 == 0 || bounds.back() != stage.nodes.size() ||
      !std::is_sorted(bounds.begin(), bounds.end()) || rows > kMostRows ||
      stage.nodes.size() >= kLeaf) {
    return false;
  }
  for (size_t tree = 0; tree + 2 < bounds.size(); tree += 2) {
    const size_t leaves = bounds[tree + 1] - bounds[tree];
    if (leaves == 0) return false;
    for (size_t index = 0; index < bounds[tree + 2] - bounds[tree]; ++index) {
      const Node& node = stage.nodes[bounds[tree] + index];
      const auto [low, high] = std::minmax(node.children[0], node.children[1]);
      const bool is_leaf = low == index && high == index && node.threshold >= 0 &&
                           node.threshold < static_cast<float>(rows);
      if (node.feature >= stage.inputs || !(index < leaves ? is_leaf : high < index)) return false;
    }
  }
  return true;
}

template <class T>
void link_trees(Stage<T>& stage) {
  const std::vector<size_t> bounds = std::exchange(stage.starts, {});
  for (size_t tree = 0; tree + 2 < bounds.size(); tree += 2) {
    const auto link = [&](size_t node) {
      const auto row = [&] { return static_cast<uint32_t>(stage.nodes[node].threshold); };
      return node < bounds[tree + 1] ? kLeaf + row() : static_cast<uint32_t>(node);
    };
    for (size_t split = bounds[tree + 1]; split < bounds[tree + 2]; ++split) {
      for (uint32_t& child : stage.nodes[split].children) child = link(bounds[tree] + child);
    }
    stage.starts.push_back(link(bounds[tree + 2] - 1));
  }
}

template <class T>
bool has_layer(const Stage<T>& stage) {
  const Layer& layer = stage.layer;
  for (const size_t size :
       {layer.filters, layer.width, layer.channels, layer.positions, layer.pool}) {
    if (size == 0 || size > kMostRows / 16) return false;
  }
  // Every window must meet the input.
  return stage.inputs % layer.channels == 0 && layer.margin < layer.width &&
         layer.positions <= stage.inputs / layer.channels + layer.margin &&
         stage.weights.size() == layer.filters * layer.width * layer.channels &&
         stage.bias.size() == layer.filters;
}

template <class T>
std::vector<T> winograd_weights(const Stage<T>& stage) {
  using Shares = std::array<double, 3>;  // Of each tap.
  constexpr auto at = [](double point) {
    const double scale = 1 / (2 * (point * point * point * point - 1));
    return Shares{scale, scale * point, scale * point * point};
  };
  constexpr double kFar = kWinogradPoint;
  const Shares all_shares[kWinogradTerms] = {
      {1, 0, 0}, at(1 / kFar), at(-1 / kFar),   at(kFar),         at(-kFar),
      {0, 0, 1}, {1, 0, 0},    {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  const size_t channels = stage.layer.channels;
  std::vector<T> terms;
  for (size_t filter = 0; filter < stage.layer.filters; ++filter) {
    const T* taps = stage.weights.data() + filter * 3 * channels;
    for (const auto& shares : all_shares) {
      for (size_t channel = 0; channel < channels; ++channel) {
        double sum = 0;
        for (size_t tap = 0; tap < 3; ++tap) sum += shares[tap] * taps[tap * channels + channel];
        terms.push_back(static_cast<T>(sum));
      }
    }
  }
  return terms;
}

template <class T>
bool is_consistent(const Stage<T>& stage) {
  const size_t inputs = stage.inputs;
  const size_t outputs = stage.outputs;
  if (inputs == 0 || outputs == 0) return false;
  switch (stage.operation) {
    case Operation::affine: {
      const size_t width = stage.width;
      return stage.starts.size() == outputs && stage.bias.size() == outputs && width > 0 &&
             width <= inputs && stage.weights.size() == outputs * width &&
             *std::max_element(stage.starts.begin(), stage.starts.end()) <= inputs - width;
    }
    case Operation::detrend:
      return outputs == inputs && stage.weights.size() % inputs == 0;
    case Operation::callback:
      return stage.callback != nullptr;
    case Operation::absorbance:
    case Operation::snv:
      return outputs == inputs && stage.constant;
    case Operation::msc:
      return outputs == inputs && stage.constant && stage.weights.size() == inputs;
    case Operation::quotient:
      return outputs + 1 == inputs && stage.bias.size() == outputs;
    case Operation::softmax:
    case Operation::relu:
    case Operation::tanh:
    case Operation::logistic:
      return outputs == inputs;
    case Operation::power:
      return outputs == inputs && stage.starts.size() == 1 && stage.starts[0] - 1 < 64;
    case Operation::gaussian_kernel:
      return has_points(stage) && stage.bias.size() == outputs && stage.constant >= 0;
    case Operation::neighbours:
      return has_points(stage) && stage.starts.size() == 2 && stage.starts[0] - 1 < kMostNeighbours;
    case Operation::forest:
      return has_trees(stage);
    case Operation::convolution:
      return has_layer(stage);
    case Operation::sum:
      return std::all_of(stage.branches.begin(), stage.branches.end(), [&](const auto& branch) {
        const auto& inner = branch.stages();
        return branch.inputs() == inputs && branch.outputs() == outputs &&
               std::none_of(inner.begin(), inner.end(), [](auto& each) { return each.callback; });
      });
    case Operation::vote:
      return outputs > 1 && 2 * inputs == outputs * (outputs - 1);
  }
  return false;
}

}  // namespace

template <class T>
void Program<T>::append(Stage<T> stage) {
  const Layer& layer = stage.layer;
  const bool is_layer = stage.operation == Operation::convolution;
  if (is_layer)
    stage.outputs = divide_up(layer.positions, std::max<size_t>(1, layer.pool)) * layer.filters;
  stage.width = stage.weights.size() / std::max<size_t>(1, stage.outputs);
  if (stage.inputs != outputs() || !is_consistent(stage)) {
    throw std::invalid_argument("A stage's sizes do not fit the stage before it.");
  }
  if (stage.operation == Operation::forest) link_trees(stage);
  size_t scratch = 0;
  if (is_layer && layer.width == 3 && layer.channels >= 4 && layer.positions > 1) {
    stage.table = winograd_weights(stage);
    scratch = 7 * layer.channels;  // Six terms, and a position of zeros.
  }
  size_t cost = stage.weights.size() * (is_layer ? layer.positions : 1) / 4 +
                stage.nodes.size() / 2 + stage.outputs;
  for (const Program& branch : stage.branches) {
    scratch = std::max(scratch, 2 * branch.widest());
    cost += branch.cost();
  }
  // Each level of sums doubles the room that a tile needs.
  if (scratch > kMostRows) throw std::invalid_argument("A stage needs too much memory.");
  widest_ = std::max(widest_, stage.outputs + scratch);
  cost_ += cost;
  if (cheap_stages_ == stages_.size() && !is_layer && cost < 20 * stage.inputs) ++cheap_stages_;
  stages_.push_back(std::move(stage));
}

template class Program<float>;
template class Program<double>;

}  // namespace phytospec
