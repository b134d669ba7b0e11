#include "runner/program.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace phytospec {

template <class T>
void Program<T>::append(Stage<T> stage) {
  const bool is_layer = std::holds_alternative<op::Convolution<T>>(stage);
  const auto add = [&](auto& operation) {
    const size_t inputs = operation.inputs;
    if (inputs != outputs_ || inputs == 0 || operation.outputs == 0 || !operation.prepare()) {
      throw std::invalid_argument("A stage's sizes do not fit the stage before it.");
    }
    // Each level of sums doubles the room that a tile needs.
    if (operation.scratch() > op::kMostRows) {
      throw std::invalid_argument("A stage needs too much memory.");
    }
    const size_t cost = operation.products() / 4 + operation.outputs;
    outputs_ = operation.outputs;
    widest_ = std::max(widest_, outputs_ + operation.scratch());
    cost_ += cost;
    products_ += operation.products();
    if (cheap_stages_ == stages_.size() && !is_layer && cost < 20 * inputs) ++cheap_stages_;
  };
  std::visit(add, stage);
  has_callback_ = has_callback_ || std::holds_alternative<op::Callback<T>>(stage);
  stages_.push_back(std::move(stage));
}

template class Program<float>;
template class Program<double>;

}  // namespace phytospec
