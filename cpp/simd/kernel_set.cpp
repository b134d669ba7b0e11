// Built once for each instruction set, with PHYTOSPEC_ISA naming its namespace.
#include "simd/kernel_set.hpp"

#include "emd/sift.hpp"
#include "fields/angular.hpp"
#include "pls/products.hpp"
#include "runner/tile/activation.hpp"
#include "runner/tile/affine.hpp"
#include "runner/tile/baseline.hpp"
#include "runner/tile/convolution.hpp"
#include "runner/tile/decide.hpp"
#include "runner/tile/distances.hpp"
#include "runner/tile/forest.hpp"
#include "runner/tile/load.hpp"
#include "runner/tile/scatter.hpp"
#include "runner/tile/store.hpp"
#include "runner/tile/watch.hpp"
#include "select/pivots.hpp"

namespace phytospec::PHYTOSPEC_ISA {
namespace {

template <class T>
T* apply(const Stage<T>& stage, size_t count, T* tile, T* spare);

// Runs a program on a copy of a tile. `room` holds two of its widest.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion)
const T* apply_to_copy(const Program<T>& program, size_t count, const T* tile, T* room) {
  T* spare = room + program.widest() * kLanes<T>;
  for (size_t row = 0; row < program.inputs(); ++row) as_lanes(room)[row].set(as_lanes(tile)[row]);
  for (const Stage<T>& stage : program.stages()) {
    if (apply(stage, count, room, spare) == spare) std::swap(room, spare);
  }
  return room;
}

template <class T>
void sum(const Stage<T>& stage, size_t count, const T* tile, T* out) {  // NOLINT(misc-no-recursion)
  std::fill_n(out, stage.outputs * kLanes<T>, T{0});
  for (const Program<T>& branch : stage.branches) {
    const T* values = apply_to_copy(branch, count, tile, out + stage.outputs * kLanes<T>);
    for (size_t row = 0; row < stage.outputs; ++row) as_lanes(out)[row] += as_lanes(values)[row];
  }
}

template <class T>
void check(const Check<T>& check, const T* inputs, size_t count, T* tiles, uint8_t* flags) {
  const Program<T>* program = check.first;
  const uint8_t flag = check.second;
  const T* values = apply_to_copy(*program, count, inputs, tiles);
  uint8_t found[kLanes<T>]{};
  for (size_t row = 0; row < program->outputs(); ++row, values += kLanes<T>) {
    for (size_t lane = 0; lane < kLanes<T>; ++lane)
      found[lane] |= static_cast<uint8_t>(values[lane] > 0);
  }
  for (size_t lane = 0; lane < count; ++lane)
    flags[lane] |= static_cast<uint8_t>(found[lane] * flag);
}

template <class T>
T* apply(const Stage<T>& stage, size_t count, T* tile, T* spare) {  // NOLINT(misc-no-recursion)
  switch (stage.operation) {
    case Operation::affine:
      if (count <= kWidth<T>) {
        affine(stage, HalfTile<T>{as_lanes(tile)}, as_lanes(spare));
      } else {
        affine<T, const Lanes<T>*>(stage, as_lanes(tile), as_lanes(spare));
      }
      return spare;
    case Operation::snv:
      snv(stage, as_lanes(tile));
      break;
    case Operation::msc:
      msc(stage, as_lanes(tile));
      break;
    case Operation::quotient:
      quotient(stage, as_lanes(tile));
      break;
    case Operation::detrend:
      detrend(stage, as_lanes(tile));
      break;
    case Operation::absorbance:
      absorbance(stage, as_lanes(tile));
      break;
    case Operation::callback:
      return stage.callback(tile, spare, kLanes<T>) == 0 ? spare : nullptr;
    case Operation::softmax:
      softmax(stage, as_lanes(tile));
      break;
    case Operation::relu:
      activate(stage, as_lanes(tile), relu<T>);
      break;
    case Operation::tanh:
      activate(stage, as_lanes(tile), hyperbolic_tangent<T>);
      break;
    case Operation::logistic:
      activate(stage, as_lanes(tile), logistic<T>);
      break;
    case Operation::power:
      power(stage, as_lanes(tile));
      break;
    case Operation::gaussian_kernel:
      gaussian_kernel(stage, as_lanes(tile), as_lanes(spare));
      return spare;
    case Operation::neighbours:
      neighbours(stage, as_lanes(tile), as_lanes(spare));
      return spare;
    case Operation::forest:
      forest(stage, tile, as_lanes(spare));
      return spare;
    case Operation::convolution:
      Convolver<T>(stage, as_lanes(tile), as_lanes(spare)).run();
      return spare;
    case Operation::sum:
      sum(stage, count, tile, spare);
      return spare;
    case Operation::vote:
      vote(stage, as_lanes(tile), as_lanes(spare));
      return spare;
  }
  return tile;
}

template <class T>
constexpr TileKernels<T> kTiles{kLanes<T>, load<T>,  apply<T>, add_slab<T>,   watch<T>,
                                check<T>,  store<T>, label<T>, accumulate<T>, angular_field<T>};

}  // namespace

extern const KernelSet kKernels{kTiles<float>, kTiles<double>, cross, combine,
                                deflate,       eliminate,      sift};

}  // namespace phytospec::PHYTOSPEC_ISA
