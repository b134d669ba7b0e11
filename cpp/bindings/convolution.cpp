// The context network's map, for NumPy arrays.
#include <tuple>

#include "bindings/bindings.hpp"
#include "convolution/network.hpp"

namespace phytospec {
namespace {

using namespace py::literals;

// A `NetworkLayer`'s fields.
using GivenLayer = std::tuple<size_t, bool, std::optional<size_t>, Dense<float>, Dense<float>>;

py::array_t<float> network_scores(const std::vector<GivenLayer>& given, const Program<float>& last,
                                  const Dense<float>& image, size_t first_line, size_t end_line,
                                  size_t threads) {
  require(image.ndim() == 3 && image.size() > 0 && threads > 0 && first_line <= end_line &&
              end_line <= extent(image, 0),
          "The network takes an image.");
  std::vector<NetworkLayer> layers;
  layers.reserve(given.size());
  for (const auto& [source, pools, coarse, kernel, bias] : given)
    layers.push_back({source, pools, coarse, to_vector<float>(kernel), to_vector<float>(bias)});
  const Images<const float> images{image.data(), 1, extent(image, 0), extent(image, 1),
                                   extent(image, 2)};
  py::array_t<float> scores({images.lines, images.samples, last.outputs()});
  float* data = scores.mutable_data();
  {
    const py::gil_scoped_release unlocked;
    const size_t line_size = images.samples * last.outputs();
    std::fill_n(data, first_line * line_size, 0.0F);
    std::fill(data + end_line * line_size, data + images.lines * line_size, 0.0F);
    map_by_network(layers, last, images, first_line, end_line, data, threads);
  }
  return scores;
}

}  // namespace

py::dict xla_functions();

void bind_context(py::module_& module) {
  module.def("network_scores", &network_scores, "layers"_a, "last"_a, "image"_a, "first_line"_a,
             "end_line"_a, "threads"_a);
  module.def("xla_functions", &xla_functions);
}

}  // namespace phytospec
