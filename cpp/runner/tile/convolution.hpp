// A layer of a 1-D network: convolution, max-pooling, bias and activation in one stage. A tile
// holds position after position, each with all its channels.
#pragma once

#include <algorithm>
#include <array>

#include "runner/program.hpp"
#include "runner/tile/activation.hpp"
#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

template <class T>
class Convolver {
 public:
  // `out` has room for the stage's scratch after its outputs.
  Convolver(const op::Convolution<T>& stage, const Lanes<T>* in, Lanes<T>* out)
      : stage_(stage), layer_(stage.layer), in_(in), out_(out) {
    // Pooling could drop a NaN. Once it is in all of a pixel's values, no later layer can.
    poison_.set(layer_.channels == 1 ? zero_if_finite(in, stage.inputs) : Lanes<T>{});
  }

  void run() const {
    size_t finished = 0;
    for (size_t position = 0; position < layer_.positions;) {
      const size_t left = layer_.positions - position;
      if (stage_.winograd.empty() || left == 1) {
        directly(position++);
      } else if (left == 2) {
        by_winograd<rule::WinogradPair>(position);
        position += 2;
      } else {
        by_winograd<rule::WinogradFour<T>>(position);
        position += 4;
      }
      const bool is_end = position >= layer_.positions;
      const size_t ready = is_end ? stage_.outputs : position / layer_.pool * layer_.filters;
      for (; finished < ready; finished += layer_.filters) finish(out_ + finished);
    }
  }

 private:
  static constexpr size_t kFilters = kManyRegisters ? 8 : 6;

  // Where a position's values go, and whether they are the first of their pool.
  struct Target {
    Lanes<T>* row;
    bool is_first;

    PHYTOSPEC_INLINE void take(size_t filter, size_t part, Vector<T> own) const {
      Vector<T>& kept = row[filter].part[part];
      kept = is_first ? own : (kept > own ? kept : own);
    }
  };

  [[nodiscard]] Target target(size_t position) const {
    return {out_ + position / layer_.pool * layer_.filters, position % layer_.pool == 0};
  }

  // Calls use(row, sum) for the products of `Rows` rows of weights with `count` values.
  template <size_t Rows, class Use>
  static PHYTOSPEC_INLINE void multiply(const T* weights, size_t stride, const Lanes<T>* values,
                                        size_t count, Use use) {
    Lanes<T> sums[Rows];
    PHYTOSPEC_UNROLL
    for (size_t row = 0; row < Rows; ++row) sums[row].set(values[0] * weights[row * stride]);
    for (size_t index = 1; index < count; ++index) {
      PHYTOSPEC_UNROLL
      for (size_t row = 0; row < Rows; ++row) {
        sums[row] += values[index] * weights[row * stride + index];
      }
    }
    PHYTOSPEC_UNROLL
    for (size_t row = 0; row < Rows; ++row) use(row, sums[row]);
  }

  // Calls work(first filter, how many, as a type) until all filters are done.
  template <class Work>
  PHYTOSPEC_INLINE void in_blocks(Work work) const {
    size_t first = 0;
    const size_t filters = layer_.filters;
    const auto by = [&](auto rows, size_t end) __attribute__((always_inline)) {
      for (; first + rows <= end; first += rows) work(first, rows);
    };
    // A single filter leaves the processor half idle, so 6 + 2 go as 4 + 4.
    by(std::integral_constant<size_t, kFilters>{},
       filters - (filters % kFilters == 2 && filters > 2 ? 4 : 0));
    by(std::integral_constant<size_t, 4>{}, filters);
    by(std::integral_constant<size_t, 1>{}, filters);
  }

  void directly(size_t position) const {
    const size_t channels = layer_.channels;
    const size_t stride = layer_.width * channels;
    const size_t skipped = position < layer_.margin ? (layer_.margin - position) * channels : 0;
    const size_t start = position * channels + skipped - layer_.margin * channels;
    const size_t count = std::min(stride - skipped, stage_.inputs - start);
    const T* weights = stage_.weights.data() + skipped;
    const Lanes<T>* values = in_ + start;
    const Target into = target(position);
    in_blocks([&](size_t first, auto rows) __attribute__((always_inline)) {
      multiply<rows>(weights + first * stride, stride, values, count,
                     [&](size_t row, const Lanes<T>& sum) {
                       PHYTOSPEC_UNROLL
                       for (size_t part = 0; part < kParts; ++part)
                         into.take(first + row, part, sum.part[part]);
                     });
    });
  }

  // If this were inlined, the transforms' constants would crowd its sums out of the registers.
  template <size_t Rows, size_t Terms>
  [[gnu::noinline]] static void multiply_terms(const T* weights, const Lanes<T>* terms,
                                               size_t channels, size_t count,
                                               Lanes<T> (&products)[Rows][Terms]) {
    for (size_t row = 0; count < Terms && row < Rows; ++row) products[row][count].set({});
    for (size_t term = 0; term < count; ++term) {
      multiply<Rows>(weights + term * channels, op::kWinogradTerms * channels,
                     terms + term * channels, channels,
                     [&](size_t row, const Lanes<T>& sum) { products[row][term].set(sum); });
    }
  }

  template <class Rule>
  void by_winograd(size_t position) const {
    constexpr size_t kTerms = Rule::kTerms;
    constexpr size_t kOutputs = Rule::kOutputs;
    const size_t channels = layer_.channels;
    const size_t stride = op::kWinogradTerms * channels;
    Lanes<T>* terms = out_ + stage_.outputs;
    transform_inputs<Rule>(position, terms);
    const T* weights = stage_.winograd.data() + (kOutputs == 4 ? 0 : 6 * channels);
    const size_t outputs = std::min(kOutputs, layer_.positions - position);
    std::array<Target, kOutputs> into{};
    for (size_t index = 0; index < outputs; ++index) into[index] = target(position + index);
    in_blocks([&](size_t first, auto rows) __attribute__((always_inline)) {
      Lanes<T> products[rows][kTerms];
      // Only the last output needs the last term.
      multiply_terms(weights + first * stride, terms, channels, outputs + 2, products);
      for (size_t row = 0; row < rows; ++row) {
        PHYTOSPEC_UNROLL
        for (size_t part = 0; part < kParts; ++part) {
          Vector<T> own[kTerms];
          Vector<T> made[kOutputs];
          PHYTOSPEC_UNROLL
          for (size_t term = 0; term < kTerms; ++term) own[term] = products[row][term].part[part];
          Rule::outputs(own, made);
          PHYTOSPEC_UNROLL
          for (size_t index = 0; index < kOutputs; ++index) {
            if (index < 3 || outputs == 4) into[index].take(first + row, part, made[index]);
          }
        }
      }
    });
  }

  template <class Rule, size_t Terms = Rule::kTerms>
  PHYTOSPEC_INLINE void transform_inputs(size_t position, Lanes<T>* terms) const {
    const size_t channels = layer_.channels;
    Lanes<T>* zeros = terms + 6 * channels;
    const Lanes<T>* taps[Terms];
    for (size_t tap = 0; tap < Terms; ++tap) {
      // A place before the first wraps round to one far after the last.
      const size_t place = position + tap - layer_.margin;
      taps[tap] = place < stage_.inputs / channels ? in_ + place * channels : zeros;
      for (size_t index = 0; taps[tap] == zeros && index < channels; ++index) zeros[index].set({});
    }
    for (size_t channel = 0; channel < channels; ++channel) {
      PHYTOSPEC_UNROLL
      for (size_t part = 0; part < kParts; ++part) {
        Vector<T> given[Terms];
        Vector<T> made[Terms];
        PHYTOSPEC_UNROLL
        for (size_t tap = 0; tap < Terms; ++tap) given[tap] = taps[tap][channel].part[part];
        Rule::inputs(given, made);
        PHYTOSPEC_UNROLL
        for (size_t term = 0; term < Terms; ++term)
          terms[term * channels + channel].part[part] = made[term];
      }
    }
  }

  void finish(Lanes<T>* row) const {
    const auto apply = [&](auto function) {
      const T* bias = stage_.bias.data();
      const Lanes<T> poison = poison_;
      for (size_t filter = 0; filter < layer_.filters; ++filter) {
        row[filter].set((row[filter] + poison + bias[filter]).map(function));
      }
    };
    if (layer_.relu) {
      apply([](Vector<T> x) { return relu<T>(x); });
    } else if (layer_.tanh) {
      apply([](Vector<T> x) { return hyperbolic_tangent<T>(x); });
    } else {
      apply([](Vector<T> x) { return x; });
    }
  }

  Lanes<T> poison_;
  const op::Convolution<T>& stage_;
  const op::Layer layer_;
  const Lanes<T>* in_;
  Lanes<T>* out_;
};

template <class T>
void apply(const op::Convolution<T>& stage, const Tile<T>& in, Lanes<T>* out) {
  Convolver<T>(stage, in.rows, out).run();
}

}  // namespace phytospec::PHYTOSPEC_ISA
