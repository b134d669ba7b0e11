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
#include "select/pivots.hpp"

namespace phytospec::PHYTOSPEC_ISA {
namespace {

template <class T>
T* apply(const Stage<T>& stage, size_t count, T* tile, T* spare) {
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
    case Operation::vote:
      vote(stage, as_lanes(tile), as_lanes(spare));
      return spare;
  }
  return tile;
}

template <class T>
constexpr TileKernels<T> kTiles{kLanes<T>, load<T>,  apply<T>,      add_slab<T>,
                                store<T>,  label<T>, accumulate<T>, angular_field<T>};

}  // namespace

extern const KernelSet kKernels{kTiles<float>, kTiles<double>, cross, combine,
                                deflate,       eliminate,      sift};

}  // namespace phytospec::PHYTOSPEC_ISA
