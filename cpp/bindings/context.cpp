// The context network's layer, for NumPy arrays and as XLA's foreign functions.
#include <utility>

#include "bindings/bindings.hpp"
#include "context/layer.hpp"
#include "support/interrupt.hpp"

#ifdef PHYTOSPEC_XLA
#include "xla/ffi/api/ffi.h"
#endif

namespace phytospec {
namespace {

using namespace py::literals;

struct Values {
  const float* data;
  std::vector<size_t> shape;
};

// `image` is (count, lines, samples, inputs). A `coarse` without images stands for none.
ImageLayer layer_of(const Values& image, const Values& coarse, const Values& kernel,
                    const Values& bias, bool pools) {
  require(image.shape.size() == 4 && bias.shape.size() == 1, "A layer takes a batch of images.");
  const size_t step = pools ? 2 : 1;
  const bool adds = coarse.shape.at(0) != 0;
  const ImageLayer layer{image.shape[1] / step,
                         image.shape[2] / step,
                         image.shape[3],
                         bias.shape[0],
                         image.data,
                         pools,
                         adds ? coarse.data : nullptr,
                         kernel.data,
                         bias.data};
  const bool is_even = image.shape[1] % 2 == 0 && image.shape[2] % 2 == 0;
  const std::vector<size_t> half{image.shape[0], layer.lines / 2, layer.samples / 2, layer.inputs};
  require(layer.result_size() > 0 && layer.inputs > 0 && layer.outputs % kChannelBlock == 0 &&
              kernel.shape == std::vector<size_t>{3, 3, layer.inputs, layer.outputs},
          "The kernel does not fit the layer.");
  require(!(pools || adds) || (is_even && layer.inputs % kChannelBlock == 0 && pools != adds),
          "These images cannot change their scale.");
  require(!adds || coarse.shape == half, "The coarse images are not half the size.");
  return layer;
}

Values values_of(const Dense<float>& array) {
  return {array.data(), {array.shape(), array.shape() + array.ndim()}};
}

py::array_t<float> convolve(const Dense<float>& image, const Dense<float>& coarse,
                            const Dense<float>& kernel, const Dense<float>& bias, bool pools,
                            size_t threads) {
  const ImageLayer layer =
      layer_of(values_of(image), values_of(coarse), values_of(kernel), values_of(bias), pools);
  const size_t count = extent(image, 0);
  py::array_t<float> results({count, layer.lines, layer.samples, layer.outputs});
  float* data = results.mutable_data();
  {
    const py::gil_scoped_release unlocked;
    convolve_images(layer, count, data, threads);
  }
  return results;
}

#ifdef PHYTOSPEC_XLA
namespace ffi = xla::ffi;
using Given = ffi::Buffer<ffi::F32>;
using Made = ffi::ResultBuffer<ffi::F32>;

Values values_of(const Given& buffer) {
  return {buffer.typed_data(), {buffer.dimensions().begin(), buffer.dimensions().end()}};
}

// No exception may reach XLA, and its threads must not ask Python about Ctrl-C.
template <class Work>
ffi::Error within_xla(const Work& work) {
  static const std::atomic<bool> never{false};
  const std::atomic<bool>* before = std::exchange(is_abandoned, &never);
  ffi::Error error = ffi::Error::Success();
  try {
    work();
  } catch (const std::exception& thrown) {
    error = ffi::Error::Internal(thrown.what());
  }
  is_abandoned = before;
  return error;
}

ffi::Error forward(Given image, Given coarse, Given kernel, Given bias, bool pools, int64_t threads,
                   Made results) {
  return within_xla([&] {
    const ImageLayer layer =
        layer_of(values_of(image), values_of(coarse), values_of(kernel), values_of(bias), pools);
    convolve_images(layer, image.dimensions()[0], results->typed_data(), threads);
  });
}

// An empty `by_image` is not wanted.
ffi::Error backward(Given image, Given coarse, Given kernel, Given bias, Given results,
                    Given by_results, bool pools, int64_t threads, Made by_image, Made by_coarse,
                    Made by_weights) {
  return within_xla([&] {
    const ImageLayer layer =
        layer_of(values_of(image), values_of(coarse), values_of(kernel), values_of(bias), pools);
    const bool is_wanted = by_image->element_count() != 0;
    require(!is_wanted || layer.inputs % kChannelBlock == 0, "These images have no gradient.");
    const LayerGradients gradients{results.typed_data(),
                                   by_results.typed_data(),
                                   nullptr,
                                   is_wanted ? by_image->typed_data() : nullptr,
                                   by_coarse->typed_data(),
                                   by_weights->typed_data()};
    convolve_images_back(layer, image.dimensions()[0], gradients, threads);
  });
}

auto layer_binding() {
  return ffi::Ffi::Bind().Arg<Given>().Arg<Given>().Arg<Given>().Arg<Given>();
}

XLA_FFI_DEFINE_HANDLER(kForward, forward,
                       layer_binding().Attr<bool>("pools").Attr<int64_t>("threads").Ret<Given>());
XLA_FFI_DEFINE_HANDLER(kBackward, backward,
                       layer_binding()
                           .Arg<Given>()
                           .Arg<Given>()
                           .Attr<bool>("pools")
                           .Attr<int64_t>("threads")
                           .Ret<Given>()
                           .Ret<Given>()
                           .Ret<Given>());
#endif

}  // namespace

void bind_context(py::module_& module) {
  module.def("convolve_images", &convolve, "image"_a, "coarse"_a, "kernel"_a, "bias"_a, "pools"_a,
             "threads"_a);
  module.def("xla_functions", [] {
    py::dict functions;
#ifdef PHYTOSPEC_XLA
    functions["phytospec_convolve"] = py::capsule(reinterpret_cast<void*>(kForward));
    functions["phytospec_convolve_back"] = py::capsule(reinterpret_cast<void*>(kBackward));
#endif
    return functions;
  });
}

}  // namespace phytospec
