#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <tuple>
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
  Frames(const Source& dark, const Source& gain, const Columns& columns,
         const std::vector<Slab>& slabs, const TileKernels<T>& kernels)
      : slabs_(slabs), lanes_(kernels.lanes) {
    const bool shared = dark.strides[1] == 0 && gain.strides[1] == 0;
    const size_t count = shared ? 1 : columns.count();
    band_stride_ = 2 * kernels.lanes;
    column_stride_ = shared ? 0 : slabs.back().end * band_stride_;
    tiles_ = Buffer<T>(count * slabs.back().end * band_stride_);
    for (const Slab slab : slabs) {
      const size_t tile = (slab.end - slab.begin) * kernels.lanes;
      for (const auto& [frame, start] : {std::pair{&dark, size_t{0}}, std::pair{&gain, tile}}) {
        const Layout layout = layout_of(*frame, slab);
        for (size_t column = 0; column < count; ++column) {
          const std::byte* first = frame->memory + columns.offset(layout, 0, column);
          kernels.load({layout, first, columns.pixels(), nullptr}, of(column, slab) + start);
        }
      }
    }
  }

  [[nodiscard]] T* of(size_t column, Slab slab) const {
    return tiles_.data() + column * column_stride_ + slab.begin * band_stride_;
  }

  [[nodiscard]] bool suits(const std::vector<Slab>& slabs, size_t lanes) const {
    const auto is_same = [](Slab one, Slab other) { return one.end == other.end; };
    return lanes == lanes_ &&
           std::equal(slabs.begin(), slabs.end(), slabs_.begin(), slabs_.end(), is_same);
  }

 private:
  std::vector<Slab> slabs_;
  size_t lanes_;
  Buffer<T> tiles_;
  size_t column_stride_{};
  size_t band_stride_{};
};

// value = (stored - dark) * gain. Each is one line in memory, as wide as the source. A sample
// stride of 0 says that all samples share one spectrum.
class Calibration {
 public:
  Calibration(Source dark, Source gain) : dark_(std::move(dark)), gain_(std::move(gain)) {}

  [[nodiscard]] bool fits(const Source& source) const {
    const auto is_frame = [&](const Source& frame) {
      return frame.memory != nullptr && frame.lines == 1 && frame.samples == source.samples &&
             frame.bands.size() == source.bands.size();
    };
    return is_frame(dark_) && is_frame(gain_);
  }

  // The last are kept, since laying them out takes longer than a pass over a few lines.
  template <class T>
  std::shared_ptr<const Frames<T>> frames(const Columns& columns, const std::vector<Slab>& slabs,
                                          const TileKernels<T>& kernels) const {
    const std::scoped_lock locked(mutex_);
    auto& kept = std::get<std::shared_ptr<const Frames<T>>>(kept_);
    if (!kept || !kept->suits(slabs, kernels.lanes)) {
      kept.reset();
      kept = std::make_shared<const Frames<T>>(dark_, gain_, columns, slabs, kernels);
    }
    return kept;
  }

 private:
  Source dark_;
  Source gain_;
  mutable std::mutex mutex_;
  mutable std::tuple<std::shared_ptr<const Frames<float>>, std::shared_ptr<const Frames<double>>>
      kept_;
};

}  // namespace phytospec
