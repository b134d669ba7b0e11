// Built once for each instruction set, with PHYTOSPEC_ISA naming its namespace.
#include "simd/kernel_set.hpp"

#include "emd/sift.hpp"
#include "fields/angular.hpp"
#include "pls/products.hpp"
#include "runner/tile/activation.hpp"
#include "runner/tile/affine.hpp"
#include "runner/tile/baseline.hpp"
#include "runner/tile/callback.hpp"
#include "runner/tile/convolution.hpp"
#include "runner/tile/decide.hpp"
#include "runner/tile/distances.hpp"
#include "runner/tile/forest.hpp"
#include "runner/tile/load.hpp"
#include "runner/tile/quality.hpp"
#include "runner/tile/row.hpp"
#include "runner/tile/scatter.hpp"
#include "runner/tile/store.hpp"
#include "select/subset_kernels.hpp"

namespace phytospec::PHYTOSPEC_ISA {
namespace {

template <class T>
T* apply_stage(const Stage<T>& stage, size_t count, T* tile, T* spare);

// Runs a program on a copy of a tile. `room` holds two of its widest.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion)
const T* apply_to_copy(const Program<T>& program, size_t count, const T* tile, T* room) {
  T* spare = room + program.widest() * kLanes<T>;
  auto stage = program.stages().begin();
  const auto end = program.stages().end();
  if (const auto* first = stage == end ? nullptr : std::get_if<op::Affine<T>>(&*stage)) {
    apply(*first, Tile<T>{as_lanes(const_cast<T*>(tile)), count},
          as_lanes(room));  // It only reads.
    ++stage;
  } else {
    for (size_t row = 0; row < program.inputs(); ++row)
      as_lanes(room)[row].set(as_lanes(tile)[row]);
  }
  for (; stage != end; ++stage) {
    if (apply_stage(*stage, count, room, spare) == spare) std::swap(room, spare);
  }
  return room;
}

template <class T>
void apply(const op::Sum<T>& stage, const Tile<T>& in,
           Lanes<T>* out) {  // NOLINT(misc-no-recursion)
  for (size_t row = 0; row < stage.outputs; ++row) out[row].set({});
  for (const Program<T>& branch : stage.branches) {
    const T* values = apply_to_copy(branch, in.count, reinterpret_cast<const T*>(in.rows),
                                    reinterpret_cast<T*>(out + stage.outputs));
    for (size_t row = 0; row < stage.outputs; ++row) out[row] += as_lanes(values)[row];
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

template <class Operation, class T, class = void>
constexpr bool kIsInPlace = false;

template <class Operation, class T>
constexpr bool kIsInPlace<
    Operation, T, decltype(apply_in_place(std::declval<Operation>(), std::declval<Lanes<T>*>()))> =
    true;

// An operation's kernel is either `apply_in_place`, or an `apply` from one tile to another.
template <class T>
T* apply_stage(const Stage<T>& stage, size_t count, T* tile,
               T* spare) {                             // NOLINT(misc-no-recursion)
  const auto run = [=](const auto& operation) -> T* {  // NOLINT(misc-no-recursion)
    using Operation = std::decay_t<decltype(operation)>;
    if constexpr (std::is_same_v<Operation, op::Callback<T>>) {
      return call_on_tile(operation, tile, count, spare) ? spare : nullptr;
    } else if constexpr (kIsInPlace<Operation, T>) {
      apply_in_place(operation, as_lanes(tile));
      return tile;
    } else {
      apply(operation, Tile<T>{as_lanes(tile), count}, as_lanes(spare));
      return spare;
    }
  };
  return std::visit(run, stage);
}

template <class T>
constexpr TileKernels<T> kTiles{kLanes<T>,     load<T>,          apply_stage<T>, add_slab<T>,
                                inspect<T>,    check<T>,         store<T>,       label<T>,
                                accumulate<T>, angular_field<T>, apply_to_row<T>};

}  // namespace

extern const ConvolutionKernels kConvolution;
extern const NormKernels kNorm;

extern const KernelSet kKernels{kTiles<float>,   kTiles<double>, cross,        combine,
                                &kSubsetKernels, sift,           kConvolution, kNorm};

}  // namespace phytospec::PHYTOSPEC_ISA
