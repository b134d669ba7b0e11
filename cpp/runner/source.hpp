// Pixels in memory or in a file, handed out a block of lines at a time.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <vector>

#include "runner/layout.hpp"
#include "support/buffer.hpp"

namespace phytospec {

struct FileShrank : std::runtime_error {
  FileShrank() : std::runtime_error("The file became shorter while it was being read.") {}
};

enum class Interleave : uint8_t { bsq, bil, bip };

// A (lines, samples, bands) array.
struct Source {
  Type type{};
  size_t lines{};
  size_t samples{};
  std::array<ptrdiff_t, 3> strides{};  // In bytes.
  std::vector<size_t> bands;           // The stored bands that are wanted, in the wanted order.
  std::optional<StoredValue> no_data;

  const std::byte* memory{};  // If null, the array is in the file.
  int descriptor{-1};
  size_t offset{};
  size_t stored_samples{};  // A file's lines are read whole,
  size_t first_sample{};    // and the wanted samples start here.
  Interleave interleave{};
  bool swap_bytes{};
};

// Where the slab's bands lie in a source that is in memory.
Layout layout_of(const Source& source, Slab slab);

// One thread's access to a source. Files go through pread and a small buffer, not through mmap:
// memory stays bounded, and a file that shrinks is an error rather than a SIGBUS.
class BlockReader {
 public:
  // The last of `slabs` is the widest.
  BlockReader(const Source& source, const std::vector<Slab>& slabs, size_t most_lines);

  // Returns the first pixel of the lines, which lie as layout(slab) says until the next call.
  // Unless reads_by_slab(), every slab is then there.
  const std::byte* read(size_t slab, size_t first_line, size_t lines);
  [[nodiscard]] const Layout& layout(size_t slab) const { return layouts_[slab]; }

  static bool reads_by_slab(const Source& source) {
    return source.memory == nullptr && source.interleave != Interleave::bip;
  }
  // How many lines make a block that is quick to read and stays in cache.
  static size_t lines_per_block(const Source& source, const std::vector<Slab>& slabs);

 private:
  void fetch(size_t from, size_t to, size_t size) const;

  const Source& source_;
  const std::vector<Slab>& slabs_;
  std::vector<Layout> layouts_;
  Buffer<std::byte> buffer_;
};

}  // namespace phytospec
