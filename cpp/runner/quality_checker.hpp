#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "runner/quality.hpp"
#include "simd/kernel_set.hpp"
#include "support/buffer.hpp"

namespace phytospec {

// One thread's part of the quality checks. It does nothing if there are none.
template <class T>
class QualityChecker {
 public:
  QualityChecker(const QualityFlags<T>* quality, const TileKernels<T>& kernels,
                 const std::vector<Slab>& slabs, size_t open_tiles)
      : quality_(quality), kernels_(kernels), taps_(slabs.size()) {
    if (!quality) return;
    size_t slab = 0;
    for (const Tap<T>& tap : quality->taps) {
      while (tap.band >= slabs[slab].end) ++slab;
      taps_[slab].push_back({tap.band - slabs[slab].begin, tap.input, tap.weight});
    }
    sums_size_ = quality->inputs * kernels.lanes;
    sums_ = Buffer<T>((slabs.size() > 1 ? open_tiles : 1) * sums_size_);
    size_t widest = 0;
    for (const auto& check : quality->checks) widest = std::max(widest, check.first->widest());
    tiles_ = Buffer<T>(2 * widest * kernels.lanes);
  }

  // Takes each slab of a tile in turn. `open_tile` tells apart the tiles that are under way.
  void see(size_t open_tile, size_t slab, const SeenTile<T>& seen, size_t pixel) {
    if (!quality_) return;
    T* sums = sums_.data() + (taps_.size() > 1 ? open_tile * sums_size_ : 0);
    if (slab == 0) std::fill_n(sums, sums_size_, T{0});
    kernels_.inspect(taps_[slab], seen, sums, *quality_->top, quality_->peaks + pixel);
    if (slab + 1 < taps_.size()) return;
    for (const Check<T>& check : quality_->checks) {
      kernels_.check(check, sums, seen.stored.count, tiles_.data(), quality_->flags + pixel);
    }
  }

 private:
  const QualityFlags<T>* quality_;
  const TileKernels<T>& kernels_;
  std::vector<std::vector<Tap<T>>> taps_;  // Of each slab.
  size_t sums_size_{};
  Buffer<T> sums_;
  Buffer<T> tiles_;
};

}  // namespace phytospec
