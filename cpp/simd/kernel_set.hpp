// The functions that exist once for each instruction set, and the choice between the sets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "convolution/filter.hpp"
#include "convolution/norm.hpp"
#include "emd/decompose.hpp"
#include "runner/layout.hpp"
#include "runner/program.hpp"
#include "runner/quality.hpp"

namespace phytospec {

// A tile holds `lanes` pixels, band after band: tile[band * lanes + pixel].
template <class T>
struct TileKernels {
  size_t lanes;
  void (*load)(const StoredTile<T>& pixels, T* tile);
  // Returns whichever of `tile` and `spare` holds the result, or null if a callback fails.
  T* (*apply)(const Stage<T>& stage, size_t count, T* tile, T* spare);
  // Applies a dense affine stage a slab at a time, in order. `sums` has room for one more channel
  // than the stage's outputs, and holds those after the last slab. Either it loads `tile`, or it
  // reads straight from storage and returns the largest stored value.
  std::optional<T> (*add_slab)(const op::Affine<T>& stage, Slab slab, const StoredTile<T>& pixels,
                               T* tile, T* sums);
  // The taps count their bands from the start of the slab. Values below `top`, the largest so far,
  // need not go to `peaks`.
  void (*inspect)(const std::vector<Tap<T>>& taps, const SeenTile<T>& seen, T* sums,
                  std::atomic<float>& top, float* peaks);
  // `tiles` has room for two of the check's widest.
  void (*check)(const Check<T>& check, const T* inputs, size_t count, T* tiles, uint8_t* flags);
  void (*store)(const T* tile, size_t channels, size_t count, T* rows);
  // 1 + each pixel's largest channel, or 0 if a channel is not finite.
  void (*label)(const T* tile, size_t channels, size_t count, uint16_t* labels);
  // Adds the values that are not NaN to `sums`, and counts them.
  void (*accumulate)(const T* tile, size_t channels, T* sums, T* counts);
  // One spectrum's summation or difference field. `scratch` holds three spectra.
  void (*angular_field)(const T* spectrum, size_t size, bool difference, T* scratch, T* field);
  // Takes one dense spectrum through a stage that suits_rows(). Returns false if a callback fails.
  bool (*apply_to_row)(const Stage<T>& stage, const T* in, T* out, T* scratch);
};

// Rows of doubles, `stride` apart. Each is aligned to, and padded with zeros to, a cache line.
struct Rows {
  const double* data;
  size_t count;
  size_t stride;
};

struct SubsetKernels;

struct KernelSet {
  TileKernels<float> floats;
  TileKernels<double> doubles;
  // out[i * out_stride + j] += factor * (a[i] . b[j]), over the first `length` (padded) values.
  void (*cross)(Rows a, Rows b, size_t length, double factor, double* out, size_t out_stride);
  // out += factor * sum of weights[i] * rows[i].
  void (*combine)(Rows rows, const double* weights, double factor, double* out);
  const SubsetKernels* subsets;  // Those of the band selectors.
  // Turns `signal` into its fastest mode. Returns false if it has too few extrema to hold one.
  bool (*sift)(double* signal, size_t size, const SiftRule& rule, double* scratch);
  const ConvolutionKernels& convolution;
  const NormKernels& norm;

  template <class T>
  [[nodiscard]] const TileKernels<T>& tiles() const {
    if constexpr (std::is_same_v<T, float>) {
      return floats;
    } else {
      return doubles;
    }
  }
};

// The set in use: at first, the fastest that this processor runs.
const KernelSet& kernels();

// The sets that this processor runs, slowest first.
std::vector<std::string> instruction_sets();
std::string instruction_set();
void use_instruction_set(const std::string& name);

}  // namespace phytospec
