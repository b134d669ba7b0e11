// The fused pass: read, calibrate, apply a program and write, one tile at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runner/program.hpp"
#include "runner/quality.hpp"
#include "runner/source.hpp"

namespace phytospec {

class Calibration;  // Null stands for none.

template <class T>
struct Output {
  T* values;         // (lines, samples, program.outputs())
  uint16_t* labels;  // (lines, samples), or null. 0 marks a pixel without an answer.
  const bool* mask;  // (lines, samples), or null for every pixel.
  T fill;            // The values of pixels that are outside the mask, or whose label is 0.
  const QualityFlags<T>* quality;  // Or null.
};

template <class T>
void run(const Program<T>& program, const Source& source, const Calibration* calibration,
         const Output<T>& output, size_t threads);

// Writes the mean over lines as (bands, samples), passing over values that are not finite.
template <class T>
void line_mean(const Source& source, T* means, size_t threads);

struct AreaSums {
  const int32_t* areas;  // (lines, samples): each pixel's area, from 1, or 0.
  double* sums;          // (areas, bands)
  double* counts;        // The same, of the values that are finite.
};

// Adds each area's finite values to its totals.
template <class T>
void add_areas(const Source& source, const Calibration* calibration, const AreaSums& out,
               size_t threads);

}  // namespace phytospec
