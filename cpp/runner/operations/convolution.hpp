#pragma once

#include <vector>

#include "convolution/rules.hpp"
#include "runner/operations/base.hpp"
#include "support/buffer.hpp"

namespace phytospec::op {

// A filter's weights for Winograd's F(4, 3), and then for F(2, 3).
constexpr size_t kWinogradTerms = 6 + 4;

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
    for (size_t filter = 0; filter < layer.filters; ++filter) {
      add_terms<rule::WinogradFour<T>>(filter);
      add_terms<rule::WinogradPair>(filter);
    }
  }

  template <class Rule>
  void add_terms(size_t filter) {
    const size_t channels = layer.channels;
    const T* taps = weights.data() + filter * 3 * channels;
    for (size_t term = 0; term < Rule::kTerms; ++term) {
      for (size_t channel = 0; channel < channels; ++channel) {
        double sum = 0;
        for (size_t tap = 0; tap < 3; ++tap)
          sum += Rule::share(term, tap) * taps[tap * channels + channel];
        winograd.push_back(static_cast<T>(sum));
      }
    }
  }
};

}  // namespace phytospec::op
