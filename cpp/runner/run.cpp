#include "runner/run.hpp"

#include <algorithm>
#include <limits>

#include "runner/calibration.hpp"
#include "runner/columns.hpp"
#include "runner/pending.hpp"
#include "runner/quality_checker.hpp"
#include "simd/kernel_set.hpp"
#include "support/parallel.hpp"

namespace phytospec {
namespace {

template <class T>
const op::Affine<T>* leading_affine(const Program<T>& program) {
  return program.stages().empty() ? nullptr : std::get_if<op::Affine<T>>(program.stages().data());
}

// A dense first stage needs no whole spectrum at once. Taking its bands in slabs keeps the tile
// and its calibration in the first-level cache, and lets BSQ be read in long pieces.
template <class T>
std::vector<Slab> cut_into_slabs(const Program<T>& program, const Source& source) {
  const size_t width = source.memory == nullptr && source.interleave == Interleave::bsq ? 32 : 64;
  const size_t bands = program.inputs();
  const op::Affine<T>* first = leading_affine(program);
  const bool is_dense = first && first->width == bands && first->outputs < width;
  std::vector<Slab> slabs{{0, bands}};
  while (is_dense && bands - slabs.back().begin >= 2 * width) {
    slabs.back().end = slabs.back().begin + width;
    slabs.push_back({slabs.back().end, bands});
  }
  return slabs;
}

template <class T>
class Pass {
 public:
  Pass(const Program<T>& program, const Source& source, const Calibration* calibration,
       const Output<T>& output, size_t threads)
      : kernels_(kernels().tiles<T>()),
        program_(program),
        source_(source),
        output_(output),
        columns_(source.samples, kernels_.lanes),
        slabs_(cut_into_slabs(program, source)),
        dense_(leading_affine(program)),
        frames_(calibration ? calibration->frames(columns_, slabs_, kernels_) : nullptr),
        by_slab_(BlockReader::reads_by_slab(source)),
        block_lines_(BlockReader::lines_per_block(source, slabs_)),
        threads_(threads),
        strips_(count_strips(threads)),
        sums_size_(slabs_.size() == 1 ? 0 : (dense_->outputs + 1) * kernels_.lanes),
        first_stage_(slabs_.size() > 1 ? 1 : 0),
        first_costly_(std::max(first_stage_, program.cheap_stages())),
        packs_(first_costly_ < program.stages().size()) {}

  void run() const {
    const size_t tile_size = program_.widest() * kernels_.lanes;
    const size_t open_tiles = block_lines_ * (by_slab_ ? columns_.count() : 1);
    parallel_for(divide_up(source_.lines, block_lines_) * strips_, threads_, [&] {
      return [this, scratch = Scratch{{source_, slabs_, block_lines_},
                                      Buffer<T>(2 * tile_size),
                                      Buffer<T>(open_tiles * sums_size_),
                                      {packs_ ? 2 * tile_size : 0, kernels_.lanes},
                                      {output_.quality, kernels_, slabs_, open_tiles}}](
                 size_t item) mutable { run_block(item / strips_, item % strips_, scratch); };
    });
  }

 private:
  struct Scratch {
    BlockReader reader;
    Buffer<T> tiles;  // The tile, and a spare.
    Buffer<T> sums;   // Of the tiles whose last slab is still to come.
    Pending<T> pending;
    QualityChecker<T> checker;
  };

  struct Block {
    size_t first_line;
    size_t lines;
    const std::byte* data;  // Null if the mask wants nothing here.
  };

  // A table is one long line, so threads share it in strips. A strip has at least two columns,
  // which keeps the overlapping last pair in one thread. Few, long strips keep two threads from
  // faulting on the same fresh huge page.
  [[nodiscard]] size_t count_strips(size_t threads) const {
    if (source_.memory == nullptr || block_lines_ * 8 <= source_.lines) return 1;
    return std::clamp<size_t>(columns_.count() / 2, 1, 4 * threads);
  }

  void run_block(size_t index, size_t strip, Scratch& scratch) const {
    const size_t first_line = index * block_lines_;
    Block block{first_line, std::min(block_lines_, source_.lines - first_line), nullptr};
    const bool wanted = any_wanted(first_line * source_.samples, block.lines * source_.samples);
    const size_t end = (strip + 1) * columns_.count() / strips_;
    const size_t slabs_per_read = by_slab_ ? 1 : slabs_.size();
    for (size_t first = 0; first < slabs_.size(); first += slabs_per_read) {
      if (wanted) block.data = scratch.reader.read(first, first_line, block.lines);
      for (size_t column = strip * columns_.count() / strips_; column < end; ++column) {
        if (column % 1024 == 1023) check_interrupt();
        for (size_t slab = first; slab < first + slabs_per_read; ++slab) {
          run_column(block, column, slab, scratch);
        }
      }
    }
    finish_pending(scratch.pending);
  }

  // Lines are the inner loop, so that a column's calibration is fetched once for the block.
  void run_column(const Block& block, size_t column, size_t slab, Scratch& scratch) const {
    const Layout& layout = scratch.reader.layout(slab);
    const T* frame = frames_ ? frames_->of(column, slabs_[slab]) : nullptr;
    const bool is_last = slab + 1 == slabs_.size();
    T* tile = scratch.tiles.data();
    for (size_t line = 0; line < block.lines; ++line) {
      const size_t open_tile = (by_slab_ ? column * block_lines_ : 0) + line;
      T* sums = scratch.sums.data() + open_tile * sums_size_;
      const size_t pixel =
          (block.first_line + line) * source_.samples + columns_.first_sample(column);
      if (any_wanted(pixel, columns_.pixels())) {
        const StoredTile<T> stored{layout, block.data + columns_.offset(layout, line, column),
                                   columns_.pixels(), frame};
        SeenTile<T> seen{stored, tile, std::nullopt};
        if (slabs_.size() == 1) {
          kernels_.load(stored, tile);
        } else {
          seen.largest = kernels_.add_slab(*dense_, slabs_[slab], stored, tile, sums);
        }
        scratch.checker.see(open_tile, slab, seen, pixel);
        if (is_last) std::copy_n(sums, sums_size_, tile);
        if (is_last) finish_tile(pixel, column, tile, scratch.pending);
      }
      if (is_last) blank_unanswered(pixel, columns_.pixels());
    }
  }

  // `tile` is one of the two in `tiles`. Returns the one that holds the result.
  T* apply(size_t first, size_t end, size_t count, T* tile, T* tiles, size_t pixel) const {
    for (size_t index = first; index < end; ++index) {
      const Stage<T>& stage = program_.stages()[index];
      if (std::holds_alternative<op::Callback<T>>(stage)) hide_unwanted(pixel, count, tile);
      T* spare = tile == tiles ? tiles + program_.widest() * kernels_.lanes : tiles;
      tile = kernels_.apply(stage, count, tile, spare);
      if (!tile) throw CallbackFailed();
    }
    return tile;
  }

  void finish_tile(size_t pixel, size_t column, T* tiles, Pending<T>& pending) const {
    if (packs_) check_interrupt();
    const size_t count = columns_.pixels();
    const size_t stages = program_.stages().size();
    T* tile = apply(first_stage_, first_costly_, count, tiles, tiles, pixel);
    const size_t repeated = column * count - columns_.first_sample(column);
    if (packs_ && (repeated > 0 || count < kernels_.lanes || !all_wanted(pixel, count))) {
      const size_t channels = std::visit([](const op::Base& stage) { return stage.inputs; },
                                         program_.stages()[first_costly_]);
      for (size_t lane = repeated; lane < count; ++lane) {
        if (any_wanted(pixel + lane, 1) && pending.add(pixel + lane, tile, lane, channels)) {
          finish_pending(pending);
        }
      }
      return;
    }
    tile = apply(first_costly_, stages, count, tile, tiles, pixel);
    const size_t channels = program_.outputs();
    kernels_.store(tile, channels, count, output_.values + pixel * channels);
    if (output_.labels) kernels_.label(tile, channels, count, output_.labels + pixel);
  }

  void finish_pending(Pending<T>& pending) const {
    const std::vector<size_t>& pixels = pending.pixels();
    if (pixels.empty()) return;
    const T* tile = apply(first_costly_, program_.stages().size(), pixels.size(), pending.tile(),
                          pending.tile(), kAllWanted);
    const size_t channels = program_.outputs();
    std::vector<uint16_t> labels(pixels.size());
    if (output_.labels) kernels_.label(tile, channels, pixels.size(), labels.data());
    for (size_t lane = 0; lane < pixels.size(); ++lane) {
      for (size_t channel = 0; channel < channels; ++channel) {
        output_.values[pixels[lane] * channels + channel] = tile[channel * kernels_.lanes + lane];
      }
      if (output_.labels) output_.labels[pixels[lane]] = labels[lane];
      blank_unanswered(pixels[lane], 1);
    }
    pending.clear();
  }

  // A user's function must not fail, or spend time, on masked pixels.
  void hide_unwanted(size_t first, size_t count, T* tile) const {
    for (size_t lane = 0; lane < count; ++lane) {
      if (first != kAllWanted && !any_wanted(first + lane, 1)) {
        tile[lane] = std::numeric_limits<T>::quiet_NaN();
      }
    }
  }

  void blank_unanswered(size_t first, size_t count) const {
    if (!output_.mask && !output_.labels) return;
    const size_t channels = program_.outputs();
    for (size_t pixel = first; pixel < first + count; ++pixel) {
      if ((output_.mask && !output_.mask[pixel]) ||
          (output_.labels && output_.labels[pixel] == 0)) {
        std::fill_n(output_.values + pixel * channels, channels, output_.fill);
        if (output_.labels) output_.labels[pixel] = 0;
      }
    }
  }

  [[nodiscard]] bool any_wanted(size_t first, size_t count) const {
    return !output_.mask || std::any_of(output_.mask + first, output_.mask + first + count,
                                        [](bool wanted) { return wanted; });
  }

  [[nodiscard]] bool all_wanted(size_t first, size_t count) const {
    return !output_.mask || std::find(output_.mask + first, output_.mask + first + count, false) ==
                                output_.mask + first + count;
  }

  static constexpr size_t kAllWanted = std::numeric_limits<size_t>::max();  // In place of a pixel.

  const TileKernels<T>& kernels_;
  const Program<T>& program_;
  const Source& source_;
  const Output<T>& output_;
  Columns columns_;
  std::vector<Slab> slabs_;
  const op::Affine<T>* dense_;
  std::shared_ptr<const Frames<T>> frames_;
  bool by_slab_;
  size_t block_lines_;
  size_t threads_;
  size_t strips_;
  size_t sums_size_;
  size_t first_stage_;  // Slabs take the place of stage 0.
  size_t first_costly_;
  bool packs_;
};

}  // namespace

template <class T>
void run(const Program<T>& program, const Source& source, const Calibration* calibration,
         const Output<T>& output, size_t threads) {
  const size_t pixels = source.lines * source.samples;
  if (pixels == 0) return;
  threads = threads_worth(threads, pixels * program.cost());
  Pass<T>(program, source, calibration, output, threads).run();
}

template void run(const Program<float>&, const Source&, const Calibration*, const Output<float>&,
                  size_t);
template void run(const Program<double>&, const Source&, const Calibration*, const Output<double>&,
                  size_t);

}  // namespace phytospec
