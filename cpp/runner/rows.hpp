// A lone correction or callback, run a spectrum at a time. For so little work, turning a table into
// tiles and back would take most of the time.
#pragma once

#include <cstddef>
#include <type_traits>

#include "runner/program.hpp"
#include "runner/source.hpp"

namespace phytospec {

namespace op {

// These have a kernel `correct`, which serves both tiles and rows.
template <class Operation, class T>
constexpr bool kIsCorrection =
    std::is_same_v<Operation, Snv<T>> || std::is_same_v<Operation, Msc<T>> ||
    std::is_same_v<Operation, Detrend<T>> || std::is_same_v<Operation, Absorbance<T>>;

}  // namespace op

// Rows round otherwise than tiles, so neither the pixels' number nor their layout has a say.
template <class T>
bool suits_rows(const Program<T>& program);

// `source` is in memory, and `values` are (lines, samples, program.outputs()).
template <class T>
void run_rows(const Program<T>& program, const Source& source, T* values, size_t threads);

}  // namespace phytospec
