#include <algorithm>
#include <functional>

#include "runner/columns.hpp"
#include "runner/run.hpp"
#include "simd/kernel_set.hpp"
#include "support/parallel.hpp"

namespace phytospec {
namespace {

template <class T>
void average_bands(const Source& source, T* means) {
  const TileKernels<T>& tiles = kernels().tiles<T>();
  const Columns columns(source.samples, tiles.lanes);
  const size_t bands = source.bands.size();
  const size_t size = bands * tiles.lanes;
  const std::vector<Slab> whole{{0, bands}};
  // From memory, a column is finished before the next begins, so one pair of totals serves all.
  const size_t block_lines =
      source.memory ? source.lines : BlockReader::lines_per_block(source, whole);
  const size_t column_stride = source.memory ? 0 : 2 * size;
  const Buffer<T> tile(size);
  const Buffer<T> totals(2 * size + column_stride * columns.count());
  BlockReader reader(source, whole, block_lines);
  const Layout& layout = reader.layout(0);

  for (size_t first = 0; first < source.lines; first += block_lines) {
    const size_t lines = std::min(block_lines, source.lines - first);
    check_interrupt();
    const std::byte* data = reader.read(0, first, lines);
    for (size_t column = 0; column < columns.count(); ++column) {
      T* sums = totals.data() + column * column_stride;
      T* counts = sums + size;
      if (first == 0) std::fill_n(sums, 2 * size, T{});
      for (size_t line = 0; line < lines; ++line) {
        tiles.load({layout, data + columns.offset(layout, line, column), columns.pixels(), nullptr},
                   tile.data());
        tiles.accumulate(tile.data(), bands, sums, counts);
      }
      for (size_t band = 0; first + lines == source.lines && band < bands; ++band) {
        const T* sum = sums + band * tiles.lanes;
        std::transform(sum, sum + columns.pixels(), counts + band * tiles.lanes,
                       means + band * source.samples + columns.first_sample(column),
                       std::divides{});
      }
    }
  }
}

}  // namespace

// Threads share the bands, not the lines, so that the order of every sum is fixed.
template <class T>
void line_mean(const Source& source, T* means, size_t threads) {
  const size_t bands = source.bands.size();
  const size_t shares =
      std::min(bands, threads_worth(threads, source.lines * source.samples * bands));
  parallel_each(shares, shares, [&](size_t share) {
    const size_t first = share * bands / shares;
    Source part = source;
    part.bands.assign(source.bands.data() + first,
                      source.bands.data() + (share + 1) * bands / shares);
    average_bands(part, means + first * source.samples);
  });
}

template void line_mean(const Source&, float*, size_t);
template void line_mean(const Source&, double*, size_t);

}  // namespace phytospec
