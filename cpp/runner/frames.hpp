#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "runner/columns.hpp"
#include "runner/run.hpp"
#include "simd/kernel_set.hpp"

namespace phytospec {

// The dark and gain tiles of every column and slab, laid out for the loader to stream through.
template <class T>
class Frames {
 public:
  Frames(const std::optional<Calibration>& calibration, const Columns& columns,
         const std::vector<Slab>& slabs, const TileKernels<T>& kernels) {
    if (!calibration) return;
    const bool shared = calibration->dark.strides[1] == 0 && calibration->gain.strides[1] == 0;
    const size_t count = shared ? 1 : columns.count();
    band_stride_ = 2 * kernels.lanes;
    column_stride_ = shared ? 0 : slabs.back().end * band_stride_;
    tiles_ = Buffer<T>(count * slabs.back().end * band_stride_);
    for (const Slab slab : slabs) {
      const size_t tile = (slab.end - slab.begin) * kernels.lanes;
      for (const auto& [frame, start] :
           {std::pair{&calibration->dark, size_t{0}}, std::pair{&calibration->gain, tile}}) {
        const Layout layout = layout_of(*frame, slab);
        for (size_t column = 0; column < count; ++column) {
          const std::byte* first = frame->memory + columns.offset(layout, 0, column);
          kernels.load({layout, first, columns.pixels(), nullptr}, of(column, slab) + start);
        }
      }
    }
  }

  // Null without calibration.
  [[nodiscard]] T* of(size_t column, Slab slab) const {
    return tiles_.data() + column * column_stride_ + slab.begin * band_stride_;
  }

 private:
  Buffer<T> tiles_;
  size_t column_stride_{};
  size_t band_stride_{};
};

}  // namespace phytospec
