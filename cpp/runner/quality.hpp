// Checks that ride along with a pass, so that the cube is read only once.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "runner/layout.hpp"
#include "runner/program.hpp"

namespace phytospec {

// Adds weight * band to one input of the checks.
template <class T>
struct Tap {
  size_t band;
  size_t input;
  T weight;
};

// A slab of a tile, as the pass left it: `loaded` and calibrated, unless it found the `largest`.
template <class T>
struct SeenTile {
  const StoredTile<T>& stored;
  const T* loaded;
  std::optional<T> largest;
};

// A pixel gets `flag` if any output of `program` is above 0.
template <class T>
using Check = std::pair<const Program<T>*, uint8_t>;

template <class T>
struct QualityFlags {
  size_t inputs;
  std::vector<Tap<T>> taps;  // In the order of their bands.
  std::vector<Check<T>> checks;
  uint8_t* flags;  // (lines, samples)
  // (lines, samples), and zero at first. If the largest stored value is a sensor's ceiling, exactly
  // the pixels that reach it get it.
  uint16_t* peaks;
  std::atomic<float>* top;  // Rises to the largest stored value.
};

// Whether it is the top count of a sensor with 8 to 16 bits, as it is or shifted up to 16 bits.
constexpr bool is_ceiling(double value) {
  if (!(value >= 255 && value <= 65535)) return false;
  const auto count = static_cast<unsigned>(value);
  const auto is_full = [](unsigned bits) { return (bits & (bits + 1)) == 0; };
  const bool is_shifted = count == 65472 || count == 65520 || count == 65532;
  // A third of 2^n - 1 is whole only if n is even.
  return count == value && ((is_full(count) && count % 3 == 0) || is_shifted);
}

}  // namespace phytospec
