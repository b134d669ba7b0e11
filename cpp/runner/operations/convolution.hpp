#pragma once

#include <array>
#include <vector>

#include "runner/operations/base.hpp"
#include "support/buffer.hpp"

namespace phytospec::op {

// A filter's weights for Winograd's F(4, 3), and then for F(2, 3).
constexpr size_t kWinogradTerms = 6 + 4;
// F(4, 3) evaluates at 0, infinity, and plus and minus this and its inverse. The usual 1 and 2
// give about twice the rounding error.
constexpr double kWinogradPoint = 1.5;

struct Layer {
  size_t filters;
  size_t width;
  size_t channels;
  size_t margin;     // How far before the input the first window starts.
  size_t positions;  // Before pooling. The last pool may be short.
  size_t pool;
  bool relu;
  bool tanh;
};

template <class T>
struct Convolution : Base {
  static constexpr const char* kName = "convolution";
  Layer layer{};
  std::vector<T> weights;  // (filters, width, channels)
  std::vector<T> bias;
  std::vector<T> winograd;  // (filters, kWinogradTerms, channels), or empty where it does not pay.

  template <class Field>
  void fields(const Field& field) {
    field("filters", layer.filters);
    field("width", layer.width);
    field("channels", layer.channels);
    field("margin", layer.margin);
    field("positions", layer.positions);
    field("pool", layer.pool);
    field("relu", layer.relu);
    field("tanh", layer.tanh);
    field("weights", weights);
    field("bias", bias);
  }

  bool prepare() {
    for (const size_t size :
         {layer.filters, layer.width, layer.channels, layer.positions, layer.pool}) {
      if (size == 0 || size > kMostRows / 16) return false;
    }
    // Every window must meet the input.
    const bool fits = inputs % layer.channels == 0 && layer.margin < layer.width &&
                      layer.positions <= inputs / layer.channels + layer.margin &&
                      outputs == divide_up(layer.positions, layer.pool) * layer.filters &&
                      weights.size() == layer.filters * layer.width * layer.channels &&
                      bias.size() == layer.filters;
    if (fits && layer.width == 3 && layer.channels >= 4 && layer.positions > 1) transform_weights();
    return fits;
  }

  [[nodiscard]] size_t products() const { return weights.size() * layer.positions; }
  // Six terms, and a position of zeros.
  [[nodiscard]] size_t scratch() const { return winograd.empty() ? 0 : 7 * layer.channels; }

 private:
  void transform_weights() {
    using Shares = std::array<double, 3>;  // Of each tap.
    constexpr auto at = [](double point) {
      const double scale = 1 / (2 * (point * point * point * point - 1));
      return Shares{scale, scale * point, scale * point * point};
    };
    constexpr double kFar = kWinogradPoint;
    const Shares all_shares[kWinogradTerms] = {
        {1, 0, 0}, at(1 / kFar), at(-1 / kFar),   at(kFar),         at(-kFar),
        {0, 0, 1}, {1, 0, 0},    {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
    const size_t channels = layer.channels;
    for (size_t filter = 0; filter < layer.filters; ++filter) {
      const T* taps = weights.data() + filter * 3 * channels;
      for (const auto& shares : all_shares) {
        for (size_t channel = 0; channel < channels; ++channel) {
          double sum = 0;
          for (size_t tap = 0; tap < 3; ++tap) sum += shares[tap] * taps[tap * channels + channel];
          winograd.push_back(static_cast<T>(sum));
        }
      }
    }
  }
};

}  // namespace phytospec::op
