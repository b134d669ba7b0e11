#include <algorithm>
#include <vector>

#include "runner/calibration.hpp"
#include "runner/columns.hpp"
#include "runner/run.hpp"
#include "simd/kernel_set.hpp"
#include "support/parallel.hpp"

namespace phytospec {
namespace {

// Each lane adds up its pixels on the way down a column, and hands the total over where its area
// ends. So the work on single values is in proportion to the outlines, not to the areas.
template <class T>
class AreaAdder {
 public:
  AreaAdder(const Source& source, const AreaSums& out, const Frames<T>* frames, Slab slab)
      : tiles_(kernels().tiles<T>()),
        source_(source),
        out_(out),
        frames_(frames),
        slab_(slab),
        columns_(source.samples, tiles_.lanes),
        size_((slab.end - slab.begin) * tiles_.lanes),
        tile_(size_),
        totals_(2 * size_ * columns_.count()),
        owners_(tiles_.lanes * columns_.count()) {
    std::fill_n(totals_.data(), 2 * size_ * columns_.count(), T{});
  }

  void run(size_t block_lines) {
    const std::vector<Slab> slabs{slab_};
    BlockReader reader(source_, slabs, block_lines);
    for (size_t first = 0; first < source_.lines; first += block_lines) {
      const size_t lines = std::min(block_lines, source_.lines - first);
      if (!any_marked(first * source_.samples, lines * source_.samples)) continue;
      check_interrupt();
      const std::byte* data = reader.read(0, first, lines);
      for (size_t column = 0; column < columns_.count(); ++column) {
        for (size_t line = 0; line < lines; ++line) {
          const Layout& layout = reader.layout(0);
          add({layout, data + columns_.offset(layout, line, column), columns_.pixels(),
               frames_ ? frames_->of(column, slab_) : nullptr},
              first + line, column);
        }
      }
    }
    for (size_t column = 0; column < columns_.count(); ++column) {
      for (size_t lane = 0; lane < columns_.pixels(); ++lane) hand_over(column, lane, 0);
    }
  }

 private:
  static constexpr size_t kLongestRun = 128;  // Lines. float32 would lose digits over more.

  [[nodiscard]] bool any_marked(size_t first, size_t count) const {
    return std::any_of(out_.areas + first, out_.areas + first + count,
                       [](int32_t area) { return area != 0; });
  }

  void add(const StoredTile<T>& stored, size_t line, size_t column) {
    const size_t pixel = line * source_.samples + columns_.first_sample(column);
    if (!any_marked(pixel, stored.count)) return;
    const size_t repeated = column * stored.count - columns_.first_sample(column);
    for (size_t lane = repeated; lane < stored.count; ++lane) {
      const int32_t area = out_.areas[pixel + lane];
      if (area != owners_[column * tiles_.lanes + lane] || (area != 0 && line % kLongestRun == 0)) {
        hand_over(column, lane, area);
      }
    }
    T* sums = totals_.data() + 2 * size_ * column;
    tiles_.load(stored, tile_.data());
    tiles_.accumulate(tile_.data(), slab_.end - slab_.begin, sums, sums + size_);
  }

  void hand_over(size_t column, size_t lane, int32_t next) {
    int32_t& owner = owners_[column * tiles_.lanes + lane];
    if (owner == 0 && next == 0) return;
    T* sum = totals_.data() + 2 * size_ * column + lane;
    for (size_t band = slab_.begin; band < slab_.end; ++band, sum += tiles_.lanes) {
      if (owner != 0) {
        const size_t at = (static_cast<size_t>(owner) - 1) * source_.bands.size() + band;
        out_.sums[at] += sum[0];
        out_.counts[at] += sum[size_];
      }
      sum[0] = sum[size_] = 0;
    }
    owner = next;
  }

  const TileKernels<T>& tiles_;
  const Source& source_;
  const AreaSums& out_;
  const Frames<T>* frames_;
  Slab slab_;
  Columns columns_;
  size_t size_;
  Buffer<T> tile_;
  Buffer<T> totals_;             // For each column, a tile of sums and one of counts.
  std::vector<int32_t> owners_;  // The area that each lane is adding up.
};

}  // namespace

// Threads share the bands, not the lines, so that the order of every sum is fixed.
template <class T>
void add_areas(const Source& source, const Calibration* calibration, const AreaSums& out,
               size_t threads) {
  const size_t bands = source.bands.size();
  const size_t shares =
      std::min(bands, threads_worth(threads, source.lines * source.samples * bands));
  std::vector<Slab> slabs;
  slabs.reserve(shares);
  for (size_t share = 0; share < shares; ++share) {
    slabs.push_back({share * bands / shares, (share + 1) * bands / shares});
  }
  const TileKernels<T>& tiles = kernels().tiles<T>();
  const Columns columns(source.samples, tiles.lanes);
  const auto frames = calibration ? calibration->frames(columns, slabs, tiles) : nullptr;
  const size_t block_lines = BlockReader::lines_per_block(source, {{0, bands}});
  parallel_each(shares, shares, [&](size_t share) {
    AreaAdder<T>(source, out, frames.get(), slabs[share]).run(block_lines);
  });
}

template void add_areas<float>(const Source&, const Calibration*, const AreaSums&, size_t);
template void add_areas<double>(const Source&, const Calibration*, const AreaSums&, size_t);

}  // namespace phytospec
