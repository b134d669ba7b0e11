#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "support/buffer.hpp"

namespace phytospec {

// Wanted pixels from tiles that a mask or a line's end left partly empty. They wait here until
// they fill a tile, so that costly stages spend nothing on the others.
template <class T>
class Pending {
 public:
  Pending(size_t tile_size, size_t lanes) : tile_(tile_size), lanes_(lanes) {}

  // Copies one lane of `tile`, and says whether this tile is now full.
  bool add(size_t pixel, const T* tile, size_t lane, size_t channels) {
    for (size_t channel = 0; channel < channels; ++channel) {
      T* band = tile_.data() + channel * lanes_;
      const T value = tile[channel * lanes_ + lane];
      // Lanes that stay unused must hold ordinary numbers too.
      std::fill_n(band + pixels_.size(), pixels_.empty() ? lanes_ : 1, value);
    }
    pixels_.push_back(pixel);
    return pixels_.size() == lanes_;
  }

  [[nodiscard]] T* tile() const { return tile_.data(); }
  [[nodiscard]] const std::vector<size_t>& pixels() const { return pixels_; }
  void clear() { pixels_.clear(); }

 private:
  Buffer<T> tile_;
  size_t lanes_;
  std::vector<size_t> pixels_;
};

}  // namespace phytospec
