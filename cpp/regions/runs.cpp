#include "regions/runs.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace phytospec {
namespace {

// The first place from `at` whose value differs from the one before it, or `end`.
template <class Value>
const Value* next_change(const Value* at, const Value* end) {
  constexpr size_t kBytes = 16;  // Compilers compare so many in one step.
  constexpr ptrdiff_t kStep = kBytes / sizeof(Value);
  while (end - at >= kStep && std::memcmp(at, at - 1, kBytes) == 0) at += kStep;
  while (at < end && *at == at[-1]) ++at;
  return at;
}

int64_t root_of(std::vector<int64_t>& parents, int64_t run) {
  while (parents[run] != run) run = parents[run] = parents[parents[run]];
  return run;
}

}  // namespace

template <class Value>
Runs find_runs(const Value* image, size_t lines, size_t samples) {
  Runs runs;
  for (size_t line = 0; line < lines; ++line) {
    const Value* end = image + (line + 1) * samples;
    for (const Value* start = end - samples; start < end;) {
      const Value* stop = next_change(start + 1, end);
      if (*start != 0) {
        runs.starts.push_back(start - image);
        runs.lengths.push_back(stop - start);
        runs.values.push_back(*start);
      }
      start = stop;
    }
  }
  return runs;
}

template Runs find_runs(const uint8_t*, size_t, size_t);
template Runs find_runs(const int32_t*, size_t, size_t);

std::vector<int64_t> connect_runs(const Runs& runs, size_t samples, bool diagonally) {
  const auto count = static_cast<int64_t>(runs.starts.size());
  const auto width = static_cast<int64_t>(samples);
  const int64_t reach = diagonally ? 1 : 0;
  std::vector<int64_t> parents(count);
  std::iota(parents.begin(), parents.end(), 0);
  int64_t first_above = 0;
  int64_t line = 0;  // Its first pixel.
  for (int64_t run = 0; run < count; ++run) {
    const int64_t start = runs.starts[run];
    while (start >= line + width) line += width;
    // The pixels of the line above that this run touches.
    const int64_t from = std::max(start - reach, line) - width;
    const int64_t to = std::min(start + runs.lengths[run] + reach, line + width) - width;
    while (runs.starts[first_above] + runs.lengths[first_above] <= from) ++first_above;
    for (int64_t above = first_above; runs.starts[above] < to; ++above) {
      if (runs.values[above] != runs.values[run]) continue;
      const int64_t one = root_of(parents, above);
      const int64_t other = root_of(parents, run);
      parents[std::max(one, other)] = std::min(one, other);
    }
  }
  // A parent comes before its children, so it has its number by then.
  int64_t areas = 0;
  for (int64_t run = 0; run < count; ++run) {
    parents[run] = parents[run] == run ? areas++ : parents[parents[run]];
  }
  return parents;
}

}  // namespace phytospec
