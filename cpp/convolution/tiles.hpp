// A convolution of a strip, and its gradients. A vector holds several channels of one pixel. A few
// tiles at a time become terms, each term takes one matrix product, and those become outputs.
#pragma once

#include <algorithm>
#include <array>

#include "convolution/lines.hpp"
#include "convolution/products.hpp"
#include "convolution/rules.hpp"

namespace phytospec::PHYTOSPEC_ISA::convolution {

// Applies `down` to each column of `get(line, sample)`, and `across` to each line of that.
template <size_t Lines, size_t Samples, size_t NewLines, size_t NewSamples, class Get, class Down,
          class Across, class Put>
PHYTOSPEC_INLINE void in_both_axes(Get get, Down down, Across across, Put put) {
  Floats halfway[NewLines][Samples];
  PHYTOSPEC_UNROLL
  for (size_t sample = 0; sample < Samples; ++sample) {
    Floats given[Lines];
    Floats made[NewLines];
    PHYTOSPEC_UNROLL
    for (size_t line = 0; line < Lines; ++line) given[line] = get(line, sample);
    down(given, made);
    PHYTOSPEC_UNROLL
    for (size_t line = 0; line < NewLines; ++line) halfway[line][sample] = made[line];
  }
  PHYTOSPEC_UNROLL
  for (size_t line = 0; line < NewLines; ++line) {
    Floats made[NewSamples];
    across(halfway[line], made);
    PHYTOSPEC_UNROLL
    for (size_t sample = 0; sample < NewSamples; ++sample) put(line, sample, made[sample]);
  }
}

// From taps to weights, or back.
template <class Rule, bool IsBack>
PHYTOSPEC_INLINE void share_out(const Floats* given, Floats* made) {
  PHYTOSPEC_UNROLL
  for (size_t to = 0; to < (IsBack ? Rule::kTaps : Rule::kTerms); ++to) {
    made[to] = Floats{};
    PHYTOSPEC_UNROLL
    for (size_t from = 0; from < (IsBack ? Rule::kTerms : Rule::kTaps); ++from) {
      const auto share = static_cast<float>(IsBack ? Rule::share(from, to) : Rule::share(to, from));
      if (share != 0) made[to] += given[from] * share;
    }
  }
}

// Calls `use(place in a tap, place in a term that has room for `inputs`)` with each vector.
template <class Use>
PHYTOSPEC_INLINE void for_each_weight(const Filter filter, size_t inputs, Use use) {
  for (size_t block = 0; block < filter.outputs; block += kChannelBlock) {
    for (size_t in = 0; in < filter.inputs; ++in) {
      for (size_t out = block; out < block + kChannelBlock; out += kChannels)
        use(in * filter.outputs + out, in_weights(in, out, inputs));
    }
  }
}

// Where a tile starts in the strip and in the result, and how much of it lies within the result.
struct TilePlace {
  size_t strip, result, lines, samples;
};

// Calls `use(places, count)` with every tile.
template <class T, class Use>
PHYTOSPEC_INLINE void in_groups(const Filter& filter, const Images<float>& strip,
                                const Images<T>& result, Use use) {
  const FilterAxis down = filter.down;
  const FilterAxis across = filter.across;
  std::array<TilePlace, kTilesAtOnce> places{};
  size_t left = result.count * down.tiles(result.lines) * across.tiles(result.samples);
  size_t count = 0;
  for (size_t image = 0; image < result.count; ++image) {
    for (size_t line = 0; line < result.lines; line += down.tile) {
      for (size_t sample = 0; sample < result.samples; sample += across.tile) {
        const float* first = strip.at(image, line * down.stride, sample * across.stride);
        places[count++] = {static_cast<size_t>(first - strip.data),
                           static_cast<size_t>(result.at(image, line, sample) - result.data),
                           std::min(down.tile, result.lines - line),
                           std::min(across.tile, result.samples - sample)};
        if (--left == 0 || count == kTilesAtOnce) use(places.data(), std::exchange(count, 0));
      }
    }
  }
}

template <class Down, class Across>
class Tiles {
 public:
  static void transform_kernel(const Filter& filter, const float* kernel, float* weights) {
    const size_t size = filter.inputs * filter.outputs;
    for_each_weight(filter, filter.inputs, [=](size_t at, size_t packed) {
      in_both_axes<Down::kTaps, Across::kTaps, Down::kTerms, Across::kTerms>(
          [=](size_t i, size_t j) {
            return read<Floats>(kernel + (i * Across::kTaps + j) * size + at);
          },
          share_out<Down, false>, share_out<Across, false>,
          [=](size_t i, size_t j, Floats value) {
            write(weights + term(i, j) * size + packed, value);
          });
    });
  }

  static void transform_kernel_back(const Filter& filter, const float* by_weights,
                                    float* by_kernel) {
    const size_t size = filter.inputs * filter.outputs;
    const size_t step = in_whole_blocks(filter.inputs) * filter.outputs;
    for_each_weight(filter, in_whole_blocks(filter.inputs), [=](size_t at, size_t packed) {
      in_both_axes<Down::kTerms, Across::kTerms, Down::kTaps, Across::kTaps>(
          [=](size_t i, size_t j) { return read<Floats>(by_weights + term(i, j) * step + packed); },
          share_out<Down, true>, share_out<Across, true>,
          [=](size_t i, size_t j, Floats value) {
            add_to(by_kernel + (i * Across::kTaps + j) * size + at, value);
          });
    });
  }

  static void convolve(const Filter& filter, const Images<float>& strip,
                       const Images<float>& result, float* scratch) {
    const size_t inputs = filter.inputs;
    const size_t outputs = filter.outputs;
    float* products = scratch + kTerms * panels(inputs);
    in_groups(filter, strip, result, [&](const TilePlace* places, size_t count) {
      make_terms(strip, places, count, scratch);
      for (size_t at = 0; at < kTerms; ++at) {
        multiply(scratch + at * panels(inputs), filter.weights + at * inputs * outputs, count,
                 inputs, outputs, products + at * panels(outputs));
      }
      for (size_t tile = 0; tile < count; ++tile) {
        const float* own = products + in_panels(tile, 0);
        if (is_whole(places[tile])) {
          make_outputs<true>(filter, own, places[tile], result);
        } else {
          make_outputs<false>(filter, own, places[tile], result);
        }
      }
    });
  }

  static void convolve_back(const Filter& filter, const Images<float>& strip,
                            const FilterGradients& gradients, float* scratch) {
    const size_t inputs = filter.inputs;
    const size_t outputs = filter.outputs;
    float* by_products = scratch + kTerms * panels(inputs);
    in_groups(filter, strip, gradients.result, [&](const TilePlace* places, size_t count) {
      make_terms(strip, places, count, scratch);
      for (size_t tile = 0; tile < count; ++tile) {
        float* own = by_products + in_panels(tile, 0);
        if (is_whole(places[tile])) {
          make_outputs_back<true>(filter, gradients, places[tile], own);
        } else {
          make_outputs_back<false>(filter, gradients, places[tile], own);
        }
      }
      for (size_t at = 0; at < kTerms; ++at) {
        float* terms = scratch + at * panels(inputs);
        const float* own = by_products + at * panels(outputs);
        add_outer_products(terms, own, count, inputs, outputs,
                           gradients.by_weights + at * in_whole_blocks(inputs) * outputs);
        if (gradients.by_strip == nullptr) continue;
        // NOLINTNEXTLINE(readability-suspicious-call-argument): it runs backwards.
        multiply(own, gradients.turned_weights + at * inputs * outputs, count, outputs, inputs,
                 terms);
      }
      if (gradients.by_strip != nullptr)
        make_terms_back(strip, places, count, scratch, gradients.by_strip);
    });
  }

 private:
  static constexpr size_t kTerms = Down::kTerms * Across::kTerms;

  static constexpr size_t term(size_t line, size_t sample) {
    return line * Across::kTerms + sample;
  }
  static constexpr size_t panels(size_t channels) {
    return in_whole_blocks(channels) * kTilesAtOnce;
  }
  static bool is_whole(const TilePlace& place) {
    return place.lines == Down::kOutputs && place.samples == Across::kOutputs;
  }

  // Lanes past the last channel hold the next pixel's values, which no weight meets.
  static void make_terms(const Images<float>& strip, const TilePlace* places, size_t count,
                         float* terms) {
    const size_t channels = strip.channels;
    const size_t line = strip.line_size();
    const size_t step = panels(channels);
    for (size_t tile = 0; tile < count; ++tile) {
      for (size_t channel = 0; channel < channels; channel += kChannels) {
        const float* from = strip.data + places[tile].strip + channel;
        float* to = terms + in_panels(tile, channel);
        in_both_axes<Down::kTerms, Across::kTerms, Down::kTerms, Across::kTerms>(
            [=](size_t i, size_t j) {
              return read<Floats>(stepped(from, j * channels) + i * line);
            },
            Down::template inputs<Floats>, Across::template inputs<Floats>,
            [&](size_t, size_t, Floats value) {
              write(to, value);
              to = stepped(to, step);
            });
      }
    }
  }

  static void make_terms_back(const Images<float>& strip, const TilePlace* places, size_t count,
                              const float* by_terms, float* by_strip) {
    const size_t channels = strip.channels;
    const size_t line = strip.line_size();
    const size_t step = panels(channels);
    for (size_t tile = 0; tile < count; ++tile) {
      for (size_t channel = 0; channel < channels; channel += kChannels) {
        const float* from = by_terms + in_panels(tile, channel);
        float* to = by_strip + places[tile].strip + channel;
        in_both_axes<Down::kTerms, Across::kTerms, Down::kTerms, Across::kTerms>(
            [=](size_t i, size_t j) {
              return read<Floats>(stepped(from, j * step) + term(i, 0) * step);
            },
            Down::template inputs_back<Floats>, Across::template inputs_back<Floats>,
            [=](size_t i, size_t j, Floats value) {
              add_to(stepped(to, i * line) + j * channels, value);
            });
      }
    }
  }

  template <bool IsWhole>
  static void make_outputs(const Filter& filter, const float* products, TilePlace place,
                           const Images<float>& result) {
    const size_t channels = filter.outputs;
    const size_t line = result.line_size();
    const size_t step = panels(channels);
    const Floats floor = floor_of(filter.relu);
    for (size_t channel = 0; channel < channels; channel += kChannels) {
      const float* from = products + in_panels(0, channel);
      float* to = result.data + place.result + channel;
      const auto bias = read<Floats>(filter.bias + channel);
      in_both_axes<Down::kTerms, Across::kTerms, Down::kOutputs, Across::kOutputs>(
          [=](size_t i, size_t j) {
            return read<Floats>(stepped(from, j * step) + term(i, 0) * step);
          },
          Down::template outputs<Floats>, Across::template outputs<Floats>,
          [=](size_t i, size_t j, Floats value) {
            if (IsWhole || (i < place.lines && j < place.samples))
              write(stepped(to, i * line) + j * channels, larger(floor, value + bias));
          });
    }
  }

  template <bool IsWhole>
  static void make_outputs_back(const Filter& filter, const FilterGradients& gradients,
                                TilePlace place, float* by_products) {
    const size_t channels = filter.outputs;
    const size_t line = gradients.result.line_size();
    const size_t step = panels(channels);
    const bool relu = filter.relu;
    for (size_t channel = 0; channel < channels; channel += kChannels) {
      const float* result = gradients.result.data + place.result + channel;
      const float* by_result = gradients.by_result + place.result + channel;
      float* to = by_products + in_panels(0, channel);
      Floats by_bias{};
      in_both_axes<Down::kOutputs, Across::kOutputs, Down::kTerms, Across::kTerms>(
          [&](size_t i, size_t j) {
            if (!IsWhole && (i >= place.lines || j >= place.samples)) return Floats{};
            const size_t at = i * line + j * channels;
            auto gradient = read<Floats>(by_result + at);
            if (relu) gradient = read<Floats>(result + at) > 0 ? gradient : Floats{};
            by_bias += gradient;
            return gradient;
          },
          Down::template outputs_back<Floats>, Across::template outputs_back<Floats>,
          [&](size_t, size_t, Floats value) {
            write(to, value);
            to = stepped(to, step);
          });
      add_to(gradients.by_bias + channel, by_bias);
    }
  }

  template <class T>
  static PHYTOSPEC_INLINE T* stepped(T* pointer, size_t step) {
    pointer += step;
    keep_stepping(pointer);
    return pointer;
  }
};

}  // namespace phytospec::PHYTOSPEC_ISA::convolution
