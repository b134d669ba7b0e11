// The steps of training that XLA calls as foreign functions. They need jaxlib's headers.
#include "bindings/bindings.hpp"

#ifdef PHYTOSPEC_XLA
#include <atomic>
#include <memory>
#include <thread>

#include "convolution/layer.hpp"
#include "convolution/norm.hpp"
#include "support/parallel.hpp"
#include "xla/ffi/api/ffi.h"

namespace phytospec {
namespace {

namespace ffi = xla::ffi;
using Given = ffi::Buffer<ffi::F32>;
using Made = ffi::ResultBuffer<ffi::F32>;

// On XLA's own threads, which are quicker to wake than new ones are to start. The caller works too,
// and waits only for work that has begun, so a busy pool cannot block it.
Workers workers_of(ffi::ThreadPool& pool, size_t threads) {
  return
      [&pool, threads](size_t count, size_t operations, const std::function<void(size_t)>& work) {
        struct Progress {
          std::atomic<size_t> begun{0}, ended{0};
          std::atomic<bool> has_failed{false};
        };
        const auto drain = [progress = std::make_shared<Progress>(), count, &work](bool waits) {
          for (size_t index = progress->begun++; index < count; index = progress->begun++) {
            try {
              work(index);
            } catch (const std::bad_alloc&) {
              progress->has_failed = true;
            }
            ++progress->ended;
          }
          while (waits && progress->ended < count) std::this_thread::yield();
          if (waits && progress->has_failed) throw std::bad_alloc();
        };
        const size_t worthwhile = std::min(count, threads_worth(threads, count * operations));
        for (size_t thread = 1; thread < worthwhile; ++thread)
          pool.Schedule([drain] { drain(false); });
        drain(true);
      };
}

// No exception may reach XLA.
template <class Work>
ffi::Error guarded(const Work& work) {
  try {
    work();
  } catch (const std::exception& thrown) {
    return ffi::Error::Internal(thrown.what());
  }
  return ffi::Error::Success();
}

template <class T>
Images<T> images_of(const Given& buffer) {
  const auto shape = buffer.dimensions();
  require(shape.size() == 4 && buffer.element_count() > 0, "A layer takes a batch of images.");
  const auto size = [&](size_t axis) { return static_cast<size_t>(shape[axis]); };
  return {buffer.typed_data(), size(0), size(1), size(2), size(3)};
}

struct Settings {
  int64_t stride;
  bool padded, pools, relu;
  int64_t threads;
};

// A `coarse` without images stands for none.
ImageLayer layer_of(const Given& given, const Given& coarse, const Given& kernel, const Given& bias,
                    const Settings& settings, const Given& results) {
  const auto images = images_of<const float>(given);
  const auto made = images_of<const float>(results);
  const auto [weights, lines, samples, inputs, outputs, gap] = images_of<const float>(kernel);
  const bool adds = coarse.element_count() != 0;
  const auto positions = [&](size_t size, size_t taps) {
    return (size / (settings.pools ? 2 : 1) - (settings.padded ? 1 : taps)) / settings.stride + 1;
  };
  require((lines == 1 || lines == samples) && (samples == 1 || samples == 3) &&
              inputs == images.channels && outputs % kChannelBlock == 0 &&
              outputs == bias.element_count() && outputs == made.channels && settings.stride > 0 &&
              made.count == images.count && made.lines == positions(images.lines, lines) &&
              made.samples == positions(images.samples, samples),
          "The kernel does not fit the layer.");
  require(!(settings.pools || adds) ||
              (images.lines % 2 == 0 && images.samples % 2 == 0 && inputs % kChannelBlock == 0 &&
               settings.pools != adds && settings.stride == 1),
          "These images cannot change their scale.");
  require(!adds || 4 * coarse.element_count() == images.size(),
          "The coarse images are not half the size.");
  return {images,
          settings.pools,
          adds ? coarse.typed_data() : nullptr,
          weights,
          lines,
          samples,
          static_cast<size_t>(settings.stride),
          settings.padded,
          bias.typed_data(),
          settings.relu};
}

ffi::Error forward(ffi::ThreadPool pool, Settings settings, Given images, Given coarse,
                   Given kernel, Given bias, Made results) {
  return guarded([&] {
    convolve_images(layer_of(images, coarse, kernel, bias, settings, *results),
                    images_of<float>(*results), workers_of(pool, settings.threads));
  });
}

// An empty `by_images` is not wanted.
ffi::Error backward(ffi::ThreadPool pool, Settings settings, Given images, Given coarse,
                    Given kernel, Given bias, Given results, Given by_results, Made by_images,
                    Made by_coarse, Made by_weights) {
  return guarded([&] {
    const ImageLayer layer = layer_of(images, coarse, kernel, bias, settings, results);
    const bool is_wanted = by_images->element_count() != 0;
    require(!is_wanted || layer.images.channels % kChannelBlock == 0,
            "These images have no gradient.");
    const LayerGradients gradients{by_results.typed_data(),
                                   is_wanted ? by_images->typed_data() : nullptr,
                                   by_coarse->typed_data(), by_weights->typed_data()};
    convolve_images_back(layer, images_of<const float>(results), gradients,
                         workers_of(pool, settings.threads));
  });
}

BatchNorm norm_of(const Given& rows, const Given& scale, const Given& bias, float epsilon,
                  bool relu) {
  const size_t channels = scale.element_count();
  require(rows.element_count() > 0 && rows.dimensions().size() == 2 &&
              static_cast<size_t>(rows.dimensions()[1]) == channels &&
              bias.element_count() == channels && channels % kChannelBlock == 0,
          "The rows do not fit the norm.");
  return {rows.typed_data(),
          rows.element_count() / channels,
          channels,
          scale.typed_data(),
          bias.typed_data(),
          epsilon,
          relu};
}

ffi::Error norm_forward(ffi::ThreadPool pool, float epsilon, bool relu, int64_t threads, Given rows,
                        Given scale, Given bias, Made results, Made statistics) {
  return guarded([&] {
    normalise(norm_of(rows, scale, bias, epsilon, relu), results->typed_data(),
              statistics->typed_data(), workers_of(pool, threads));
  });
}

ffi::Error norm_backward(ffi::ThreadPool pool, float epsilon, bool relu, int64_t threads,
                         Given rows, Given scale, Given bias, Given statistics, Given by_results,
                         Made by_rows, Made by_weights) {
  return guarded([&] {
    normalise_back(norm_of(rows, scale, bias, epsilon, relu), statistics.typed_data(),
                   by_results.typed_data(), by_rows->typed_data(), by_weights->typed_data(),
                   workers_of(pool, threads));
  });
}

}  // namespace
}  // namespace phytospec

XLA_FFI_REGISTER_STRUCT_ATTR_DECODING(phytospec::Settings, StructMember<int64_t>("stride"),
                                      StructMember<bool>("padded"), StructMember<bool>("pools"),
                                      StructMember<bool>("relu"), StructMember<int64_t>("threads"));

namespace phytospec {
namespace {

auto layer_binding() {
  return ffi::Ffi::Bind()
      .Ctx<ffi::ThreadPool>()
      .Attrs<Settings>()
      .Arg<Given>()
      .Arg<Given>()
      .Arg<Given>()
      .Arg<Given>();
}

auto norm_binding() {
  return ffi::Ffi::Bind()
      .Ctx<ffi::ThreadPool>()
      .Attr<float>("epsilon")
      .Attr<bool>("relu")
      .Attr<int64_t>("threads")
      .Arg<Given>()
      .Arg<Given>()
      .Arg<Given>();
}

XLA_FFI_DEFINE_HANDLER(kNormForward, norm_forward, norm_binding().Ret<Given>().Ret<Given>());
XLA_FFI_DEFINE_HANDLER(kNormBackward, norm_backward,
                       norm_binding().Arg<Given>().Arg<Given>().Ret<Given>().Ret<Given>());
XLA_FFI_DEFINE_HANDLER(kForward, forward, layer_binding().Ret<Given>());
XLA_FFI_DEFINE_HANDLER(
    kBackward, backward,
    layer_binding().Arg<Given>().Arg<Given>().Ret<Given>().Ret<Given>().Ret<Given>());

}  // namespace
}  // namespace phytospec
#endif

namespace phytospec {

py::dict xla_functions() {
  py::dict functions;
#ifdef PHYTOSPEC_XLA
  functions["phytospec_convolve"] = py::capsule(reinterpret_cast<void*>(kForward));
  functions["phytospec_convolve_back"] = py::capsule(reinterpret_cast<void*>(kBackward));
  functions["phytospec_normalise"] = py::capsule(reinterpret_cast<void*>(kNormForward));
  functions["phytospec_normalise_back"] = py::capsule(reinterpret_cast<void*>(kNormBackward));
#endif
  return functions;
}

}  // namespace phytospec
