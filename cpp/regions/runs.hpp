// Images of regions as runs: stretches of one value along a line. They are far fewer than pixels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace phytospec {

// In reading order. A run's start counts the pixels before it, line after line.
struct Runs {
  std::vector<int64_t> starts;
  std::vector<int64_t> lengths;
  std::vector<int64_t> values;
};

// The runs of every value but 0.
template <class Value>
Runs find_runs(const Value* image, size_t lines, size_t samples);

// Each run's connected area of one value. Areas count from 0, in the order of their first pixels.
std::vector<int64_t> connect_runs(const Runs& runs, size_t samples, bool diagonally);

}  // namespace phytospec
