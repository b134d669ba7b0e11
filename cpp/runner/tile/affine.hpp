// A banded or dense matrix times each pixel: filters, band picking, scaling and linear models.
#pragma once

#include <algorithm>

#include "runner/layout.hpp"
#include "runner/program.hpp"
#include "runner/tile/lanes.hpp"
#include "runner/tile/load.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// A piece of the work: output rows from `first`, over the taps from `begin` to `end`.
template <class T, class Bands>
struct AffinePart {
  size_t first;
  size_t begin;
  size_t end;
  Bands in;                // in[0] is the band at tap `begin` of row `first`.
  const Lanes<T>* origin;  // The level that is subtracted first, or null for the middle band's.
  Lanes<T>* out;           // All rows. They hold the sums so far if `begin` is not 0.
};

// Computes `Rows` outputs from one read of their inputs. Each row's window starts `Step` (0 or 1)
// bands after the one before. No row touches a band outside its window, so a NaN stays local.
template <class T, size_t Rows, size_t Step, class Bands>
void affine_rows(const op::Affine<T>& stage, const AffinePart<T, Bands>& part) {
  constexpr size_t kLag = Step * (Rows - 1);
  const size_t width = stage.width;
  const size_t taps = part.end - part.begin;
  const T* weights = stage.weights.data() + part.first * width + part.begin;
  const Bands in = part.in;
  Lanes<T>* out = part.out + part.first;
  // Working from a band's own level keeps a flat spectrum exactly flat, and a large offset out of
  // the rounding error.
  Lanes<T> origin{};
  if (stage.flat_gain)
    origin.set(Step == 0 && part.origin ? *part.origin : in[(kLag + taps - 1) / 2]);
  Lanes<T> sums[Rows];
  PHYTOSPEC_UNROLL
  for (size_t row = 0; row < Rows; ++row) sums[row].set(Lanes<T>{});
  if (Step == 0 && part.begin != 0) {
    PHYTOSPEC_UNROLL
    for (size_t row = 0; row < Rows; ++row) sums[row].set(out[row]);
  }
  const auto add = [&](size_t band, size_t first_row, size_t end_row)
                       __attribute__((always_inline)) {
                         const Lanes<T> value = in[band] - origin;
                         PHYTOSPEC_UNROLL
                         for (size_t row = first_row; row < end_row; ++row) {
                           sums[row] += value * weights[row * (width - Step) + band];
                         }
                       };
  PHYTOSPEC_UNROLL
  for (size_t rows = 1; rows < kLag + 1; ++rows) add(rows - 1, 0, rows);
  for (size_t band = kLag; band < taps; ++band) add(band, 0, Rows);
  PHYTOSPEC_UNROLL
  for (size_t row = 1; row < kLag + 1; ++row) add(taps + row - 1, row, Rows);
  if (part.end == width) {
    const Lanes<T> level = origin * stage.flat_gain.value_or(0);
    const T* bias = stage.bias.data() + part.first;
    PHYTOSPEC_UNROLL
    for (size_t row = 0; row < Rows; ++row) sums[row].set(sums[row] + level + bias[row]);
  }
  PHYTOSPEC_UNROLL
  for (size_t row = 0; row < Rows; ++row) out[row].set(sums[row]);
}

constexpr size_t kMostRows = kManyRegisters ? 8 : 5;

// Calls affine_rows for a number of rows that is known only at run time.
template <class T, size_t Step, size_t Most = kMostRows, class Bands>
PHYTOSPEC_INLINE void affine_group(size_t rows, const op::Affine<T>& stage,
                                   const AffinePart<T, Bands>& part) {
  if (rows == Most) {
    affine_rows<T, Most, Step>(stage, part);
  } else if constexpr (Most > 1) {
    affine_group<T, Step, Most - 1>(rows, stage, part);
  }
}

// A tile whose pixels all lie in its first vector. Showing the compiler that vector twice lets it
// drop half the work.
template <class T>
struct HalfTile {
  const Lanes<T>* bands;

  PHYTOSPEC_INLINE HalfTile operator+(size_t band) const { return {bands + band}; }
  PHYTOSPEC_INLINE Lanes<T> operator[](size_t band) const {
    return {{bands[band].part[0], bands[band].part[0]}};
  }
};

template <class T, class Bands>
void affine(const op::Affine<T>& stage, Bands in, Lanes<T>* out) {
  for (size_t first = 0; first < stage.outputs;) {
    const size_t* starts = stage.starts.data() + first;
    const size_t left = stage.outputs - first;
    const size_t step = left > 1 && starts[1] == starts[0] + 1 ? 1 : 0;
    // Sliding windows must have a band in common.
    const size_t most = std::min({kMostRows, left, step == 1 ? stage.width : kMostRows});
    size_t rows = 1;
    while (rows < most && starts[rows] == starts[0] + step * rows) ++rows;
    const AffinePart<T, Bands> part{first, 0, stage.width, in + starts[0], nullptr, out};
    if (step == 1) {
      affine_group<T, 1>(rows, stage, part);
    } else {
      affine_group<T, 0>(rows, stage, part);
    }
    first += rows;
  }
}

template <class T>
void apply(const op::Affine<T>& stage, const Tile<T>& in, Lanes<T>* out) {
  if (in.count <= kWidth<T>) {
    affine(stage, HalfTile<T>{in.rows}, out);
  } else {
    affine<T, const Lanes<T>*>(stage, in.rows, out);
  }
}

template <class T, class Bands>
PHYTOSPEC_INLINE void add_bands(const op::Affine<T>& stage, Slab slab, Bands in, Lanes<T>* sums) {
  Lanes<T>* origin = sums + stage.outputs;
  if (slab.begin == 0) origin->set(in[slab.end - 1]);
  for (size_t first = 0; first < stage.outputs; first += kMostRows) {
    affine_group<T, 0>(std::min(kMostRows, stage.outputs - first), stage,
                       AffinePart<T, Bands>{first, slab.begin, slab.end, in, origin, sums});
  }
}

template <class T>
std::optional<T> add_slab(const op::Affine<T>& stage, Slab slab, const StoredTile<T>& pixels,
                          T* tile, T* sums) {
  if constexpr (std::is_same_v<T, float>) {
    // What most cameras write goes from the file's buffer to the sums in registers.
    if (PlanarCounts::suits(pixels) && stage.outputs <= kMostRows) {
      PlanarCounts::Counts most{};
      add_bands(stage, slab, PlanarCounts(pixels, &most), as_lanes(sums));
      uint16_t lanes[kLanes<T>];
      write(lanes, most);
      uint16_t largest = 0;
      for (const uint16_t lane : lanes) largest = std::max(largest, lane);
      return static_cast<T>(largest);
    }
  }
  load(pixels, tile);
  add_bands<T, const Lanes<T>*>(stage, slab, as_lanes(tile), as_lanes(sums));
  return std::nullopt;
}

}  // namespace phytospec::PHYTOSPEC_ISA
