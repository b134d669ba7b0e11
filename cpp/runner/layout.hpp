// Where the wanted bands of a row of pixels lie in memory, and how they are stored.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace phytospec {

enum class Type : uint8_t { u8, i16, u16, i32, u32, i64, u64, f32, f64 };

// Calls `visitor` with a zero of the C++ type that `type` names.
template <class Visitor>
auto visit(Type type, const Visitor& visitor) {
  switch (type) {
    case Type::u8:
      return visitor(uint8_t{});
    case Type::i16:
      return visitor(int16_t{});
    case Type::u16:
      return visitor(uint16_t{});
    case Type::i32:
      return visitor(int32_t{});
    case Type::u32:
      return visitor(uint32_t{});
    case Type::i64:
      return visitor(int64_t{});
    case Type::u64:
      return visitor(uint64_t{});
    case Type::f32:
      return visitor(float{});
    case Type::f64:
      break;
  }
  return visitor(double{});
}

// The bytes of one value of a stored type.
using StoredValue = std::array<std::byte, 8>;

// Wanted bands that are neighbours in storage. `step` is -1 if storage runs the other way.
struct BandRun {
  size_t first;
  size_t count;
  ptrdiff_t step;
};

// A range of the wanted bands.
struct Slab {
  size_t begin;
  size_t end;
};

struct Layout {
  Type type{};
  ptrdiff_t line_stride{};  // Strides and offsets count bytes.
  ptrdiff_t sample_stride{};
  ptrdiff_t band_stride{};
  std::vector<ptrdiff_t> band_offsets;
  std::vector<BandRun> runs;
  std::optional<StoredValue> no_data;
  ptrdiff_t next_tile{};  // From a tile to one that is soon wanted, for prefetching.

  // Whether pixel follows pixel, each with just these bands. A value takes `size` bytes.
  [[nodiscard]] bool is_dense(ptrdiff_t size) const {
    return runs.size() == 1 && band_stride == size &&
           sample_stride == size * static_cast<ptrdiff_t>(band_offsets.size()) &&
           std::min(band_offsets.front(), band_offsets.back()) == 0;
  }
};

// Up to a tile's worth of neighbouring pixels, as they are stored.
template <class T>
struct StoredTile {
  const Layout& layout;
  const std::byte* first;
  size_t count;
  const T* frame;  // A dark tile and then a gain tile, or null.
};

}  // namespace phytospec
