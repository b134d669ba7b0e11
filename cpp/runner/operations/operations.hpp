// The operations that the runner applies to a tile. Each has an `apply` in runner/tile.
#pragma once

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "runner/operations/base.hpp"
#include "runner/operations/convolution.hpp"
#include "runner/operations/forest.hpp"

// Operations hide the defaults of Base on purpose. They are never called through it.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
namespace phytospec {

template <class T>
class Program;

namespace op {

// Output i is bias[i] + weights[i * width ...] . input[starts[i] ...].
template <class T>
struct Affine : Base {
  static constexpr const char* kName = "affine";
  std::vector<size_t> starts;
  std::vector<T> weights;
  std::vector<T> bias;
  std::optional<T> flat_gain;  // The sum of every row of weights, if they share one.
  size_t width{};

  template <class Field>
  void fields(const Field& field) {
    field("starts", starts);
    field("weights", weights);
    field("bias", bias);
    field("flat_gain", flat_gain);
  }
  bool prepare() {
    width = weights.size() / outputs;
    return starts.size() == outputs && bias.size() == outputs && width > 0 && width <= inputs &&
           weights.size() == outputs * width &&
           *std::max_element(starts.begin(), starts.end()) <= inputs - width;
  }
  [[nodiscard]] size_t products() const { return weights.size(); }
};

template <class T>
struct Snv : Base {
  static constexpr const char* kName = "snv";
  T degrees_of_freedom{};

  template <class Field>
  void fields(const Field& field) {
    field("degrees_of_freedom", degrees_of_freedom);
  }
};

template <class T>
struct Msc : Base {
  static constexpr const char* kName = "msc";
  std::vector<T> slope_weights;
  T reference_mean{};

  template <class Field>
  void fields(const Field& field) {
    field("slope_weights", slope_weights);
    field("reference_mean", reference_mean);
  }
  [[nodiscard]] bool prepare() const { return outputs == inputs && slope_weights.size() == inputs; }
  [[nodiscard]] size_t products() const { return inputs; }
};

template <class T>
struct Quotient : Base {
  static constexpr const char* kName = "quotient";
  std::vector<T> bias;

  template <class Field>
  void fields(const Field& field) {
    field("bias", bias);
  }
  [[nodiscard]] bool prepare() const { return outputs + 1 == inputs && bias.size() == outputs; }
};

template <class T>
struct Detrend : Base {
  static constexpr const char* kName = "detrend";
  std::vector<T> curves;  // Row by row.

  template <class Field>
  void fields(const Field& field) {
    field("curves", curves);
  }
  [[nodiscard]] bool prepare() const { return outputs == inputs && curves.size() % inputs == 0; }
  [[nodiscard]] size_t products() const { return curves.size(); }
};

template <class T>
struct Absorbance : Base {
  static constexpr const char* kName = "absorbance";
  T floor{};

  template <class Field>
  void fields(const Field& field) {
    field("floor", floor);
  }
};

// A user's compiled function of one spectrum, which it may change. It returns 0 on success.
template <class T>
struct Callback : Base {
  static constexpr const char* kName = "callback";
  int (*function)(T* spectrum, T* values){};

  template <class Field>
  void fields(const Field& field) {
    field("function", function);
  }
  [[nodiscard]] bool prepare() const { return function != nullptr; }
  [[nodiscard]] size_t scratch() const { return inputs + outputs; }
};

struct Softmax : Base {
  static constexpr const char* kName = "softmax";
};

struct Relu : Base {
  static constexpr const char* kName = "relu";
};

struct Tanh : Base {
  static constexpr const char* kName = "tanh";
};

struct Logistic : Base {
  static constexpr const char* kName = "logistic";
};

struct Power : Base {
  static constexpr const char* kName = "power";
  size_t degree{};

  template <class Field>
  void fields(const Field& field) {
    field("degree", degree);
  }
  [[nodiscard]] bool prepare() const { return outputs == inputs && degree >= 1 && degree <= 64; }
};

// Stored points, each with a row of outputs.
template <class T>
struct Points : Base {
  std::vector<T> points;
  std::vector<T> values;

  [[nodiscard]] bool has_points() const {
    const size_t count = points.size() / inputs;
    return count > 0 && count <= kMostRows && points.size() == count * inputs &&
           values.size() == count * outputs;
  }
  [[nodiscard]] size_t products() const { return points.size(); }
};

// bias + the sum over the points of (exp(-gamma * distance^2) - level) * values.
template <class T>
struct GaussianKernel : Points<T> {
  static constexpr const char* kName = "gaussian_kernel";
  std::vector<T> bias;
  T gamma{};
  T level{};

  template <class Field>
  void fields(const Field& field) {
    field("points", this->points);
    field("values", this->values);
    field("bias", bias);
    field("gamma", gamma);
    field("level", level);
  }
  [[nodiscard]] bool prepare() const {
    return this->has_points() && bias.size() == this->outputs && gamma >= 0;
  }
};

constexpr size_t kMostNeighbours = 64;

template <class T>
struct Neighbours : Points<T> {
  static constexpr const char* kName = "neighbours";
  size_t count{};
  bool by_distance{};

  template <class Field>
  void fields(const Field& field) {
    field("points", this->points);
    field("values", this->values);
    field("count", count);
    field("by_distance", by_distance);
  }
  [[nodiscard]] bool prepare() const {
    return this->has_points() && count >= 1 && count <= kMostNeighbours;
  }
};

struct Vote : Base {
  static constexpr const char* kName = "vote";

  [[nodiscard]] bool prepare() const {
    return outputs > 1 && 2 * inputs == outputs * (outputs - 1);
  }
};

template <class T>
struct Sum : Base {
  static constexpr const char* kName = "sum";
  std::vector<Program<T>> branches;

  template <class Field>
  void fields(const Field& field) {
    field("branches", branches);
  }
  [[nodiscard]] bool prepare() const {
    return std::all_of(branches.begin(), branches.end(), [&](const Program<T>& branch) {
      return branch.inputs() == inputs && branch.outputs() == outputs && !branch.has_callback();
    });
  }
  [[nodiscard]] size_t products() const {
    size_t total = 0;
    for (const Program<T>& branch : branches) total += 4 * branch.cost();
    return total;
  }
  [[nodiscard]] size_t scratch() const {
    size_t widest = 0;
    for (const Program<T>& branch : branches) widest = std::max(widest, branch.widest());
    return 2 * widest;
  }
};

}  // namespace op

template <class T>
using Stage = std::variant<op::Affine<T>, op::Snv<T>, op::Msc<T>, op::Quotient<T>, op::Detrend<T>,
                           op::Absorbance<T>, op::Callback<T>, op::Softmax, op::Relu, op::Tanh,
                           op::Logistic, op::Power, op::GaussianKernel<T>, op::Neighbours<T>,
                           op::Forest<T>, op::Vote, op::Convolution<T>, op::Sum<T>>;

}  // namespace phytospec
// NOLINTEND(bugprone-derived-method-shadowing-base-method)
