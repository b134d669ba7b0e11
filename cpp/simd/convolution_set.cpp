// Built once for each instruction set, beside kernel_set.cpp.
#include "convolution/norm_rows.hpp"
#include "convolution/tiles.hpp"

namespace phytospec::PHYTOSPEC_ISA {
namespace {

using namespace convolution;

// Calls `use` with the filter's `Tiles`.
template <class Use>
PHYTOSPEC_INLINE void with_tiles(const Filter& filter, Use use) {
  using One = rule::Direct<1>;
  using Three = rule::Direct<3>;
  using Four = rule::WinogradFour<float>;
  if (filter.down.tile == 4) return use(Tiles<Four, Four>{});
  if (filter.down.tile == 2) return use(Tiles<rule::WinogradPair, Four>{});
  if (filter.across.tile == 4) return use(Tiles<One, Four>{});
  if (filter.down.taps == 3) return use(Tiles<Three, Three>{});
  if (filter.across.taps == 3) return use(Tiles<One, Three>{});
  return use(Tiles<One, One>{});
}

}  // namespace

extern const NormKernels kNorm{sum_rows, normalise_rows, normalise_rows_back};

extern constexpr ConvolutionKernels kConvolution{
    [](const Filter& filter, auto... rest) {
      with_tiles(filter, [&](auto tiles) { tiles.transform_kernel(filter, rest...); });
    },
    [](const Filter& filter, auto... rest) {
      with_tiles(filter, [&](auto tiles) { tiles.transform_kernel_back(filter, rest...); });
    },
    fill_line,
    fill_line_back,
    [](const Filter& filter, const Images<float>& strip, const Images<float>& result,
       float* scratch) {
      with_tiles(filter, [&](auto tiles) { tiles.convolve(filter, strip, result, scratch); });
    },
    [](const Filter& filter, const Images<float>& strip, const FilterGradients& gradients,
       float* scratch) {
      with_tiles(filter,
                 [&](auto tiles) { tiles.convolve_back(filter, strip, gradients, scratch); });
    }};

}  // namespace phytospec::PHYTOSPEC_ISA
