// Checks that ride along with a pass, so that the cube is read only once.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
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
  // (lines, samples), and zero at first. The pixels that reach the largest stored value get it.
  // Unless that `is_ceiling`, so may the others of their tiles.
  float* peaks;
  std::atomic<float>* top;  // Rises to the largest stored value.
};

// Whether it is the top count of a sensor with 8 to 16 bits, or one less: as it is, summed over
// binned pixels, or shifted up to more bits.
constexpr bool is_ceiling(double value) {
  if (!(value >= 254 && value <= 16 * 65535)) return false;
  const auto count = static_cast<unsigned>(value);
  if (count != value) return false;
  for (const unsigned factor : {1U, 2U, 3U, 4U, 6U, 8U, 9U, 16U, 64U}) {
    for (const unsigned levels : {1U << 8U, 1U << 10U, 1U << 12U, 1U << 14U, 1U << 16U}) {
      if (count == factor * (levels - 1) || count == factor * (levels - 2)) return true;
    }
  }
  return false;
}

}  // namespace phytospec
