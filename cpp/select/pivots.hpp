// Successive projections are the steps of a pivoted Cholesky factorisation of the Gram matrix.
// What is left of a band only shrinks. So a shortlist of the best bands can run ahead for as long
// as it beats what the others last had. They then take several steps at once, or never need to.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "select/kernels.hpp"
#include "select/spa.hpp"
#include "simd/vector.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// One step of the factorisation.
struct Pivot {
  const double* products;  // With each band.
  const double* column;    // The pivot's own entries of the factor, and last the step's scale.
};

// Some bands' part of the factor, in blocks that stay in registers.
class BandFactor {
 public:
  static constexpr size_t room(size_t stride, size_t length) { return (length + 2) * stride; }

  BandFactor(double* room, size_t stride, size_t length)
      : whole_(room), left_(room + stride), factor_(room + 2 * stride), length_(length) {}

  void start(const double* squares, size_t count) {
    blocks_ = divide_up(count, kBlock);
    std::copy_n(squares, blocks_ * kBlock, whole_);
    std::copy_n(squares, blocks_ * kBlock, left_);
  }

  // Becomes a copy of the bands at some of the places in `all`.
  void pick(const BandFactor& all, const size_t* places, size_t count) {
    blocks_ = divide_up(count, kBlock);
    const size_t steps = steps_ = all.steps_;
    for (size_t at = 0; at < blocks_ * kBlock; ++at) {
      const size_t place = places[std::min(at, count - 1)];
      whole_[at] = all.whole_[place];
      left_[at] = at < count ? all.left_[place] : 0;
      const double* from = all.entries(place);
      double* to = entries(at);
      for (size_t step = 0; step < steps; ++step) to[step * kBlock] = from[step * kBlock];
    }
  }

  // The sum of squares that the pivots so far do not explain.
  [[nodiscard]] double& left(size_t place) const { return left_[place]; }

  void write_column(size_t place, double* column) const {
    for (size_t step = 0; step < steps_; ++step) column[step] = entries(place)[step * kBlock];
    column[steps_] = 1 / std::sqrt(left_[place]);
  }

  // Takes the steps before `end`, and returns the first place with the most left.
  size_t catch_up(const Pivot* pivots, size_t end) {
    Doubles largest{};
    Doubles best_blocks{};
    for (size_t block = 0; block < blocks_; ++block) {
      size_t first = steps_;
      for (; first + 3 <= end; first += 3) advance<3>(block, pivots, first);
      if (first + 2 == end) advance<2>(block, pivots, first);
      if (first + 1 == end) advance<1>(block, pivots, first);
      const Doubles most = settle(block);
      best_blocks = most > largest ? splat(static_cast<double>(block)) : best_blocks;
      largest = most > largest ? most : largest;
    }
    steps_ = end;
    size_t best = 0;
    for (size_t lane = 1; lane < kWidth<double>; ++lane) {
      const bool ties = largest[lane] == largest[best] && best_blocks[lane] < best_blocks[best];
      if (largest[lane] > largest[best] || ties) best = lane;
    }
    const double* left = left_ + static_cast<size_t>(best_blocks[best]) * kBlock;
    return std::find(left, left + kBlock - 1, double{largest[best]}) - left_;
  }

 private:
  using Doubles = Vector<double>;
  static constexpr size_t kVectors = 4;
  static constexpr size_t kBlock = kVectors * kWidth<double>;
  static_assert(kWidestBlock % kBlock == 0);

  // A band's entry for each step, kBlock apart.
  [[nodiscard]] double* entries(size_t place) const {
    return factor_ + place / kBlock * length_ * kBlock + place % kBlock;
  }

  template <size_t Steps>
  PHYTOSPEC_INLINE void advance(size_t block, const Pivot* pivots, size_t first) {
    auto* factor = reinterpret_cast<Doubles*>(entries(block * kBlock));
    const double* columns[Steps];
    Doubles sums[Steps][kVectors];
    PHYTOSPEC_UNROLL
    for (size_t step = 0; step < Steps; ++step) {
      columns[step] = pivots[first + step].column;
      const double* products = pivots[first + step].products + block * kBlock;
      PHYTOSPEC_UNROLL
      for (size_t i = 0; i < kVectors; ++i) {
        if (i * kVectorBytes % kCacheLine == 0) {
          __builtin_prefetch(products + 3 * kBlock + i * kWidth<double>);
        }
        sums[step][i] = read<Doubles>(products + i * kWidth<double>);
      }
    }
    for (size_t earlier = 0; earlier < first; ++earlier) {
      PHYTOSPEC_UNROLL
      for (size_t i = 0; i < kVectors; ++i) {
        const Doubles value = factor[earlier * kVectors + i];
        PHYTOSPEC_UNROLL
        for (size_t step = 0; step < Steps; ++step) sums[step][i] -= value * columns[step][earlier];
      }
    }
    auto* left = reinterpret_cast<Doubles*>(left_ + block * kBlock);
    PHYTOSPEC_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      Doubles norm = left[i];
      PHYTOSPEC_UNROLL
      for (size_t step = 0; step < Steps; ++step) {
        const size_t own = first + step;
        const Doubles value = sums[step][i] * columns[step][own];
        factor[own * kVectors + i] = value;
        norm -= value * value;
        PHYTOSPEC_UNROLL
        for (size_t later = step + 1; later < Steps; ++later) {
          sums[later][i] -= value * columns[later][own];
        }
      }
      left[i] = norm;
    }
  }

  // Sets what is left of spent bands to 0, and returns each lane's most.
  PHYTOSPEC_INLINE Doubles settle(size_t block) {
    auto* left = reinterpret_cast<Doubles*>(left_ + block * kBlock);
    const auto* whole = reinterpret_cast<const Doubles*>(whole_ + block * kBlock);
    Doubles most{};
    PHYTOSPEC_UNROLL
    for (size_t i = 0; i < kVectors; ++i) {
      const Doubles norm = left[i] > whole[i] * kSpentShare ? left[i] : Doubles{};
      left[i] = norm;
      most = norm > most ? norm : most;
    }
    return most;
  }

  double* whole_;
  double* left_;
  double* factor_;  // (blocks, length, kBlock)
  size_t length_;
  size_t blocks_{};
  size_t steps_{};
};

class Chain {
 public:
  Chain(Rows gram, size_t length, Scratch& scratch)
      : gram_(gram),
        length_(length),
        room_(BandFactor::room(gram.stride, length)),
        products_(scratch.at_least(gram.stride + 2 * room_ + length * length)),
        all_(products_ + gram.stride, gram.stride, length),
        shortlist_(products_ + gram.stride + room_, gram.stride, length),
        columns_(products_ + gram.stride + 2 * room_),
        listed_(gram.count) {}

  Indices from(const double* squares, size_t start) && {
    // While the pivots shrink faster than this, a shortlist would be out of date at once.
    constexpr double kSteady = 0.7;
    all_.start(squares, gram_.count);
    for (size_t band = start; !is_full() && all_.left(band) > 0;) {
      if (gram_.count >= kFewestToList && all_.left(band) > kSteady * last_left_) {
        run_ahead(band);
      } else {
        take(all_, band, band);
      }
      if (!is_full()) band = all_.catch_up(pivots_.data(), pivots_.size());
    }
    return std::move(bands_);
  }

 private:
  static constexpr size_t kSampled = 64;
  static constexpr size_t kFewestToList = 512;

  [[nodiscard]] bool is_full() const { return bands_.size() == length_; }

  void take(const BandFactor& from, size_t place, size_t band) {
    double* column = columns_ + bands_.size() * length_;
    from.write_column(place, column);
    last_left_ = from.left(place);
    from.left(place) = all_.left(band) = 0;
    bands_.push_back(band);
    pivots_.push_back({gram_.data + band * gram_.stride, column});
  }

  // What about a tenth of the bands exceed, going by a sample of them.
  [[nodiscard]] double shortlist_bar() const {
    std::array<double, kSampled> sample{};
    for (size_t i = 0; i < kSampled; ++i) sample[i] = all_.left(i * gram_.count / kSampled);
    constexpr size_t kAbove = kSampled / 10;
    std::nth_element(sample.begin(), sample.begin() + kAbove, sample.end(), std::greater());
    return sample[kAbove];
  }

  // Takes `best`, and then pivots from the shortlist while they are sure to be the best of all.
  void run_ahead(size_t best) {
    const double bar = shortlist_bar();
    size_t* listed = listed_.data();
    size_t count = 0;
    for (size_t band = 0, end = gram_.count; band < end; ++band) {
      listed[count] = band;
      count += all_.left(band) > bar ? 1 : 0;
    }
    if (count == 0) return take(all_, best, best);
    shortlist_.pick(all_, listed, count);
    std::fill(products_ + count, products_ + divide_up(count, kWidestBlock) * kWidestBlock, 0.0);
    size_t place = std::lower_bound(listed, listed + count, best) - listed;
    while (shortlist_.left(place) > bar) {
      take(shortlist_, place, listed[place]);
      if (is_full()) return;
      // For this one step, the pivot points to its products with the shortlist alone.
      const double* products = std::exchange(pivots_.back().products, products_);
      for (size_t at = 0; at < count; ++at) products_[at] = products[listed[at]];
      place = shortlist_.catch_up(pivots_.data(), pivots_.size());
      pivots_.back().products = products;
    }
  }

  Rows gram_;
  size_t length_;
  size_t room_;
  double* products_;
  BandFactor all_;
  BandFactor shortlist_;
  double* columns_;  // (length, length)
  Buffer<size_t> listed_;
  std::vector<Pivot> pivots_;
  Indices bands_;
  double last_left_{std::numeric_limits<double>::infinity()};
};

inline Indices grow_chain(Rows gram, const double* squares, size_t start, size_t length,
                          Scratch& scratch) {
  return Chain(gram, length, scratch).from(squares, start);
}

}  // namespace phytospec::PHYTOSPEC_ISA
