// The mean of many decision trees. A tile's pixels go down together, as a set of lanes that each
// split parts in two, so a node is tested once however many pixels reach it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runner/program.hpp"
#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// Trees descend level by level in groups, which keeps many independent loads in flight.
constexpr size_t kTreesAtOnce = 32;
constexpr size_t kSortedAtOnce = 8;
// Up to this many rows of values, which pure leaves share, it pays to count each one's visits.
constexpr size_t kMostCounted = 32;

// A node, or kLeaf plus a row of values, in the high half. In the low, a bit for each pixel there.
using Visit = uint64_t;

PHYTOSPEC_INLINE Visit visit_to(uint64_t node, uint32_t lanes) { return node << 32U | lanes; }

// Appends kSortedAtOnce visits to two lists, without those that hold no pixel. It takes no branch,
// and writes past the lists' ends.
PHYTOSPEC_INLINE void sort_visits(const Visit* visits, Visit*& splits, Visit*& leaves) {
#ifdef __AVX512F__
  const __m512i some = _mm512_loadu_si512(visits);
  const unsigned wanted = _mm512_test_epi64_mask(some, _mm512_set1_epi64(UINT32_MAX));
  const unsigned ending = _mm512_movepi64_mask(some) & wanted;
  _mm512_storeu_si512(splits, _mm512_maskz_compress_epi64(wanted ^ ending, some));
  _mm512_storeu_si512(leaves, _mm512_maskz_compress_epi64(ending, some));
  splits += __builtin_popcount(wanted ^ ending);
  leaves += __builtin_popcount(ending);
#else
  Visit some[kSortedAtOnce];  // Read first, so that no load waits for a store's address.
  PHYTOSPEC_UNROLL
  for (size_t index = 0; index < kSortedAtOnce; ++index) some[index] = visits[index];
  PHYTOSPEC_UNROLL
  for (const Visit visit : some) {
    const size_t is_wanted = static_cast<uint32_t>(visit) != 0 ? 1 : 0;
    const size_t is_end = is_wanted & visit >> 63U;
    *splits = *leaves = visit;
    splits += is_wanted ^ is_end;
    leaves += is_end;
  }
#endif
}

// Fills `leaves` with where the pixels end in `count` trees, and returns the list's end. For any
// one pixel, their order does not depend on the others.
template <class T>
PHYTOSPEC_INLINE Visit* descend(const op::Node* nodes, const size_t* roots, size_t count,
                                const Lanes<T>* in, Visit* leaves) {
  Visit splits[kTreesAtOnce * kLanes<T> + kSortedAtOnce];
  Visit reached[2 * kTreesAtOnce * kLanes<T> + kSortedAtOnce];
  for (size_t tree = 0; tree < count; ++tree) {
    reached[tree] = visit_to(roots[tree], ~0U >> (32 - kLanes<T>));
  }
  while (count > 0) {
    std::fill_n(reached + count, kSortedAtOnce, 0);
    Visit* end = splits;
    for (size_t first = 0; first < count; first += kSortedAtOnce) {
      sort_visits(reached + first, end, leaves);
    }
    count = 0;
    for (const Visit* visit = splits; visit < end; ++visit) {
      const op::Node& node = nodes[*visit >> 32U];
      const Vector<T> threshold = splat(T{node.threshold});
      const uint32_t above = lanes_above<T>(in[node.feature].part[0], threshold) |
                             lanes_above<T>(in[node.feature].part[1], threshold) << kWidth<T>;
      const auto lanes = static_cast<uint32_t>(*visit);
      reached[count++] = visit_to(node.children[0], lanes & ~above);
      reached[count++] = visit_to(node.children[1], lanes & above);
    }
  }
  return leaves;
}

template <class T>
PHYTOSPEC_INLINE void add_in_lanes(Lanes<T>& sum, Visit visit, T value) {
  const Vector<Bits<T>> bits = lane_bits<Bits<T>>();
  const Vector<Bits<T>> lanes = Vector<Bits<T>>{} + static_cast<Bits<T>>(visit);
  PHYTOSPEC_UNROLL
  for (size_t part = 0; part < kParts; ++part) {
    const auto is_there = (lanes & bits << (part * kWidth<T>)) != 0;
    sum.part[part] = is_there ? sum.part[part] + value : sum.part[part];
  }
}

template <class T>
void apply(const op::Forest<T>& stage, const Tile<T>& in, Lanes<T>* out) {
  T* tile = reinterpret_cast<T*>(in.rows);
  const size_t values = stage.values.size() / stage.outputs;
  const Lanes<T> zero = zero_if_finite(as_lanes(tile), stage.inputs);
  for (size_t row = 0; row < stage.outputs; ++row) out[row].set(zero);
  if constexpr (sizeof(T) > sizeof(float)) {  // scikit-learn's trees see float32.
    for (size_t place = 0; place < stage.inputs * kLanes<T>; ++place) {
      tile[place] = static_cast<float>(tile[place]);
    }
  }
  const size_t counted = values <= kMostCounted && stage.outputs > 2 ? values : 0;
  const size_t trees = stage.roots.size();
  Lanes<T> counts[kMostCounted];
  for (size_t value = 0; value < counted; ++value) counts[value].set({});
  Visit leaves[kTreesAtOnce * kLanes<T> + kSortedAtOnce];
  const auto row_of = [](Visit leaf) { return (leaf >> 32U) - op::kLeaf; };
  for (size_t first = 0; first < trees; first += kTreesAtOnce) {
    const Visit* end = descend(stage.nodes.data(), stage.roots.data() + first,
                               std::min(kTreesAtOnce, trees - first), as_lanes(tile), leaves);
    for (const Visit* leaf = leaves; counted > 0 && leaf < end; ++leaf) {
      add_in_lanes(counts[row_of(*leaf)], *leaf, T{1});
    }
    for (size_t row = 0; counted == 0 && row < stage.outputs; ++row) {
      Lanes<T> sum{};
      for (const Visit* leaf = leaves; leaf < end; ++leaf) {
        add_in_lanes(sum, *leaf, stage.values[row_of(*leaf) * stage.outputs + row]);
      }
      out[row] += sum;
    }
  }
  for (size_t row = 0; row < stage.outputs; ++row) {
    for (size_t value = 0; value < counted; ++value) {
      out[row] += counts[value] * stage.values[value * stage.outputs + row];
    }
    out[row].set(out[row].map([&](Vector<T> sum) { return sum / static_cast<T>(trees); }));
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA
