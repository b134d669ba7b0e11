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
        by_winograd<2>(position);
        position += 2;
      } else {
        by_winograd<4>(position);
        position += 4;
      }
      const bool is_end = position >= layer_.positions;
      const size_t ready = is_end ? stage_.outputs : position / layer_.pool * layer_.filters;
      for (; finished < ready; finished += layer_.filters) finish(out_ + finished);
    }
  }

 private:
  static constexpr size_t kFilters = kManyRegisters ? 8 : 6;
  static constexpr T kFar = op::kWinogradPoint;
  static constexpr T kNear = 1 / op::kWinogradPoint;
  static constexpr T kFar2 = op::kWinogradPoint * op::kWinogradPoint;
  static constexpr T kNear2 = 1 / (op::kWinogradPoint * op::kWinogradPoint);

  // Where a position's values go, and whether they are the first of their pool.
  struct Target {
    Lanes<T>* row;
    bool is_first;

    PHYTOSPEC_INLINE void take(size_t filter, const Lanes<T>& value) const {
      PHYTOSPEC_UNROLL
      for (size_t part = 0; part < kParts; ++part) {
        Vector<T>& kept = row[filter].part[part];
        const Vector<T> own = value.part[part];
        kept = is_first ? own : (kept > own ? kept : own);
      }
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
    const auto by = [&](auto rows) __attribute__((always_inline)) {
      for (; first + rows <= layer_.filters; first += rows) work(first, rows);
    };
    by(std::integral_constant<size_t, kFilters>{});
    by(std::integral_constant<size_t, 4>{});
    by(std::integral_constant<size_t, 1>{});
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
                     [&](size_t row, const Lanes<T>& sum) { into.take(first + row, sum); });
    });
  }

  // If this were inlined, the transforms' constants would crowd its sums out of the registers.
  template <size_t Rows, size_t Terms>
  [[gnu::noinline]] static void multiply_terms(const T* weights, const Lanes<T>* terms,
                                               size_t channels, Lanes<T> (&products)[Rows][Terms]) {
    for (size_t term = 0; term < Terms; ++term) {
      multiply<Rows>(weights + term * channels, op::kWinogradTerms * channels,
                     terms + term * channels, channels,
                     [&](size_t row, const Lanes<T>& sum) { products[row][term].set(sum); });
    }
  }

  // Winograd's F(Outputs, 3) takes Outputs + 2 products for each weight, not 3 * Outputs.
  template <size_t Outputs>
  void by_winograd(size_t position) const {
    constexpr size_t kTerms = Outputs + 2;
    const size_t channels = layer_.channels;
    const size_t stride = op::kWinogradTerms * channels;
    Lanes<T>* terms = out_ + stage_.outputs;
    transform_inputs<kTerms>(position, terms);
    const T* weights = stage_.winograd.data() + (Outputs == 4 ? 0 : 6 * channels);
    const size_t outputs = std::min(Outputs, layer_.positions - position);
    std::array<Target, Outputs> into{};
    for (size_t index = 0; index < outputs; ++index) into[index] = target(position + index);
    in_blocks([&](size_t first, auto rows) __attribute__((always_inline)) {
      Lanes<T> products[rows][kTerms];
      multiply_terms(weights + first * stride, terms, channels, products);
      for (size_t row = 0; row < rows; ++row) {
        const Lanes<T>* m = products[row];
        const Lanes<T> sum = m[1] + m[2];
        const Lanes<T> difference = m[1] - m[2];
        if constexpr (Outputs == 2) {
          into[0].take(first + row, m[0] + sum);
          into[1].take(first + row, difference - m[3]);
        } else {
          const Lanes<T> far_sum = m[3] + m[4];
          const Lanes<T> far_difference = m[3] - m[4];
          into[0].take(first + row, m[0] + sum + far_sum);
          into[1].take(first + row, difference * kNear + far_difference * kFar);
          into[2].take(first + row, sum * kNear2 + far_sum * kFar2);
          const Lanes<T> last =
              m[5] + difference * (kNear * kNear2) + far_difference * (kFar * kFar2);
          if (outputs == 4) into[3].take(first + row, last);
        }
      }
    });
  }

  template <size_t Terms>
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
      Lanes<T> d[Terms];
      PHYTOSPEC_UNROLL
      for (size_t tap = 0; tap < Terms; ++tap) d[tap].set(taps[tap][channel]);
      Lanes<T>* term = terms + channel;
      if constexpr (Terms == 4) {
        term[0].set(d[0] - d[2]);
        term[channels].set(d[1] + d[2]);
        term[2 * channels].set(d[2] - d[1]);
        term[3 * channels].set(d[1] - d[3]);
      } else {
        const Lanes<T> even = d[4] - d[2] * kFar2;
        const Lanes<T> odd = d[3] - d[1] * kFar2;
        const Lanes<T> far_even = d[4] - d[2] * kNear2;
        const Lanes<T> far_odd = d[3] - d[1] * kNear2;
        term[0].set(d[0] + d[4] - d[2] * (kNear2 + kFar2));
        term[channels].set(even + odd * kNear);
        term[2 * channels].set(even - odd * kNear);
        term[3 * channels].set(far_even + far_odd * kFar);
        term[4 * channels].set(far_even - far_odd * kFar);
        term[5 * channels].set(d[1] + d[5] - d[3] * (kNear2 + kFar2));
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
