// A map by an encoder-decoder of padded 3 x 3 convolutions with ReLU.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "convolution/filter.hpp"
#include "runner/program.hpp"

namespace phytospec {

// Sources count from 0 for the given image, and then through the layers' results.
struct NetworkLayer {
  size_t source;
  bool pools;                    // The largest of each 2 x 2 is taken first.
  std::optional<size_t> coarse;  // A source at half the scale, which is stretched and added first.
  std::vector<float> kernel;     // (3, 3, inputs, outputs)
  std::vector<float> bias;
};

// `last` takes each pixel of the last layer to its `scores`, on the lines that are asked for. Where
// an image is cut, 16 lines apart or a multiple of that, no score that is 64 lines from the cut
// changes in any bit.
void map_by_network(const std::vector<NetworkLayer>& layers, const Program<float>& last,
                    const Images<const float>& image, size_t first_line, size_t end_line,
                    float* scores, size_t threads);

}  // namespace phytospec
