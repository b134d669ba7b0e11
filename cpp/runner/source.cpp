#include "runner/source.hpp"

#include <algorithm>
#include <cstring>

#include "support/read_at.hpp"

namespace phytospec {
namespace {

size_t size_of(Type type) {
  return visit(type, [](auto zero) { return sizeof zero; });
}

// The bytes that one line takes in the buffer. Only BIP has to read unwanted bands.
size_t line_size(const Source& source, const std::vector<Slab>& slabs) {
  if (source.memory == nullptr && source.interleave == Interleave::bip) return source.strides[0];
  const size_t bands = BlockReader::reads_by_slab(source) ? slabs.back().end - slabs.back().begin
                                                          : source.bands.size();
  return (source.memory ? source.samples : source.stored_samples) * bands * size_of(source.type);
}

std::vector<BandRun> find_runs(const size_t* bands, size_t count) {
  size_t strays = 0;
  for (size_t index = 0; index < count; ++index) strays |= bands[index] ^ (bands[0] + index);
  if (strays == 0) return {{0, count, 1}};
  std::vector<BandRun> runs;
  for (size_t first = 0; first < count; first += runs.back().count) {
    const bool descends = first + 1 < count && bands[first + 1] + 1 == bands[first];
    BandRun run{first, 1, descends ? -1 : 1};
    while (first + run.count < count &&
           bands[first + run.count] == bands[first] + run.step * run.count) {
      ++run.count;
    }
    runs.push_back(run);
  }
  return runs;
}

template <class Word>
void swap_words(std::byte* bytes, size_t size, Word (*swap)(Word)) {
  for (size_t at = 0; at < size; at += sizeof(Word)) {
    Word word{};
    std::memcpy(&word, bytes + at, sizeof word);
    word = swap(word);
    std::memcpy(bytes + at, &word, sizeof word);
  }
}

void swap_bytes(std::byte* bytes, size_t size, size_t word) {
  if (word == 2) swap_words<uint16_t>(bytes, size, [](auto w) { return __builtin_bswap16(w); });
  if (word == 4) swap_words<uint32_t>(bytes, size, [](auto w) { return __builtin_bswap32(w); });
  if (word == 8)
    swap_words<uint64_t>(bytes, size, [](uint64_t w) -> uint64_t { return __builtin_bswap64(w); });
}

// Moves the bands to where a buffer holds them: the wanted ones alone, each run in the file's
// order.
void pack(Layout& layout, Interleave interleave, size_t most_lines) {
  auto& offsets = layout.band_offsets;
  if (interleave == Interleave::bsq) {
    // The spare cache line keeps a pixel's bands out of one cache set.
    layout.band_stride = static_cast<ptrdiff_t>(most_lines * layout.line_stride + kCacheLine);
  } else {
    layout.line_stride = static_cast<ptrdiff_t>(offsets.size()) * layout.band_stride;
  }
  for (const BandRun& run : layout.runs) {
    for (size_t index = 0; index < run.count; ++index) {
      const size_t place = run.first + (run.step > 0 ? index : run.count - 1 - index);
      offsets[run.first + index] = static_cast<ptrdiff_t>(place) * layout.band_stride;
    }
  }
}

}  // namespace

Layout layout_of(const Source& source, Slab slab) {
  const size_t* bands = source.bands.data() + slab.begin;
  const size_t count = slab.end - slab.begin;
  const auto [line, sample, band] = source.strides;
  Layout layout{source.type,   line, sample, band, {bands, bands + count}, find_runs(bands, count),
                source.no_data};
  for (ptrdiff_t& offset : layout.band_offsets) offset *= band;
  return layout;
}

size_t BlockReader::lines_per_block(const Source& source, const std::vector<Slab>& slabs) {
  constexpr size_t kBlockBytes = kHugePage - kHugePage / 32;
  size_t lines = kBlockBytes / line_size(source, slabs);
  if (reads_by_slab(source) && source.interleave == Interleave::bsq) {
    // Each band of a block takes a system call, which costs as much as copying 16 KiB.
    lines = std::max(lines, std::min<size_t>(4 * lines, (size_t{32} << 10U) / source.strides[0]));
  }
  // Several blocks let threads share the work evenly.
  return std::clamp<size_t>(lines, 1, divide_up(source.lines, 16));
}

BlockReader::BlockReader(const Source& source, const std::vector<Slab>& slabs, size_t most_lines)
    : source_(source), slabs_(slabs) {
  for (const Slab slab : slabs) {
    layouts_.push_back(layout_of(source, slab));
    if (reads_by_slab(source)) pack(layouts_.back(), source.interleave, most_lines);
    Layout& layout = layouts_.back();
    layout.next_tile = most_lines > 1 ? layout.line_stride : 32 * layout.sample_stride;
  }
  if (source.memory == nullptr) {
    buffer_ =
        Buffer<std::byte>(most_lines * line_size(source, slabs) + source.bands.size() * kCacheLine);
  }
}

const std::byte* BlockReader::read(size_t slab, size_t first_line, size_t lines) {
  const ptrdiff_t start = static_cast<ptrdiff_t>(first_line) * source_.strides[0];
  if (source_.memory != nullptr) return source_.memory + start;
  const Layout& layout = layouts_[slab];
  const size_t* bands = source_.bands.data() + slabs_[slab].begin;
  const size_t line_stride = source_.strides[0];
  const size_t band_stride = source_.strides[2];
  switch (source_.interleave) {
    case Interleave::bip:
      fetch(start, 0, lines * line_stride);
      break;
    case Interleave::bsq:
      for (size_t band = 0; band < layout.band_offsets.size(); ++band) {
        fetch(start + bands[band] * band_stride, layout.band_offsets[band], lines * line_stride);
      }
      break;
    case Interleave::bil:
      for (size_t line = 0; line < lines; ++line) {
        for (const BandRun& run : layout.runs) {
          const size_t lowest = run.step > 0 ? run.first : run.first + run.count - 1;
          fetch(start + line * line_stride + bands[lowest] * band_stride,
                line * layout.line_stride + layout.band_offsets[lowest], run.count * band_stride);
        }
      }
      break;
  }
  return buffer_.data() + source_.first_sample * source_.strides[1];
}

void BlockReader::fetch(size_t from, size_t to, size_t size) const {
  std::byte* target = buffer_.data() + to;
  for (size_t done = 0; done < size;) {
    const size_t got =
        read_at(source_.descriptor, target + done, size - done, source_.offset + from + done);
    if (got == 0) throw FileShrank();
    done += got;
  }
  if (source_.swap_bytes) swap_bytes(target, size, size_of(source_.type));
}

}  // namespace phytospec
