#include <cstring>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "bindings/bindings.hpp"
#include "bindings/stages.hpp"
#include "runner/calibration.hpp"
#include "runner/rows.hpp"
#include "runner/run.hpp"

namespace phytospec {
namespace {

using namespace py::literals;
using Bands = std::optional<Dense<py::ssize_t>>;
using Span = std::pair<py::ssize_t, py::ssize_t>;
using Triple = std::array<py::ssize_t, 3>;

Type type_of(const py::dtype& dtype) {
  for (const Type type : {Type::f32, Type::f64, Type::u16, Type::u8, Type::i16, Type::i32,
                          Type::u32, Type::i64, Type::u64}) {
    const int number = visit(type, [](auto zero) { return py::dtype::num_of<decltype(zero)>(); });
    if (dtype.normalized_num() == number) return type;
  }
  throw std::invalid_argument("The runner cannot read this type of number.");
}

Source describe(const py::dtype& dtype, const Triple& shape, const Triple& strides,
                const Bands& bands, const std::optional<py::bytes>& no_data) {
  Source source;
  source.type = type_of(dtype);
  source.lines = shape[0];
  source.samples = shape[1];
  source.strides = {strides[0], strides[1], strides[2]};
  source.swap_bytes = dtype.byteorder() == '>';
  if (bands) {
    source.bands = to_indices(*bands, shape[2]);
  } else {
    source.bands.resize(shape[2]);
    std::iota(source.bands.begin(), source.bands.end(), 0);
  }
  require(!source.bands.empty(), "There are no bands to read.");
  if (no_data) {
    const auto bytes = static_cast<std::string_view>(*no_data);
    require(bytes.size() == static_cast<size_t>(dtype.itemsize()), "Wrong size of no-data value.");
    std::memcpy(source.no_data.emplace().data(), bytes.data(), bytes.size());
  }
  return source;
}

// `array` seen with the given three axes.
Source memory_source(const py::array& array, const Triple& shape, const Triple& strides,
                     const Bands& bands, const std::optional<py::bytes>& no_data) {
  Source source = describe(array.dtype(), shape, strides, bands, no_data);
  require(!source.swap_bytes, "An array source is in the machine's byte order.");
  source.memory = static_cast<const std::byte*>(array.data());
  return source;
}

Source array_source(const py::array& array, const Bands& bands,
                    const std::optional<py::bytes>& no_data) {
  require(array.ndim() == 3, "An array source has three axes.");
  return memory_source(array, {array.shape(0), array.shape(1), array.shape(2)},
                       {array.strides(0), array.strides(1), array.strides(2)}, bands, no_data);
}

Source file_source(int descriptor, size_t offset, const py::dtype& dtype, const Triple& shape,
                   Interleave interleave, Span line_span, Span sample_span, const Bands& bands,
                   const std::optional<py::bytes>& no_data) {
  const auto [lines, samples, stored_bands] = shape;
  const py::ssize_t size = dtype.itemsize();
  Triple strides{samples * stored_bands * size, stored_bands * size, size};
  if (interleave == Interleave::bil) strides = {strides[0], size, samples * size};
  if (interleave == Interleave::bsq) strides = {samples * size, size, lines * samples * size};
  const auto [first, stop] = line_span;
  const auto [left, right] = sample_span;
  require(0 <= first && first <= stop && stop <= lines && 0 <= left && left <= right &&
              right <= samples,
          "The window is out of range.");
  Source source =
      describe(dtype, {stop - first, right - left, stored_bands}, strides, bands, no_data);
  source.descriptor = descriptor;
  source.offset = offset + first * strides[0];
  source.stored_samples = samples;
  source.first_sample = left;
  source.interleave = interleave;
  return source;
}

void require_fit(const Calibration* calibration, const Source& source) {
  require(!calibration || calibration->fits(source), "A calibration frame has the wrong size.");
}

// A (bands, inputs) matrix, the checks, and the flags and peaks to fill.
template <class T>
using QualityParts = std::tuple<Dense<T>, std::vector<Check<T>>, Out<uint8_t>, Out<float>>;

template <class T>
QualityFlags<T> to_quality(QualityParts<T>& parts, const Source& source, std::atomic<float>* top) {
  auto& [matrix, checks, flags, peaks] = parts;
  const auto pixels = static_cast<py::ssize_t>(source.lines * source.samples);
  require(matrix.ndim() == 2 && static_cast<size_t>(matrix.shape(0)) == source.bands.size() &&
              flags.size() == pixels && peaks.size() == pixels,
          "A part of the quality checks has the wrong size.");
  const size_t inputs = matrix.shape(1);
  for (const auto& [program, flag] : checks) {
    require(program != nullptr && program->inputs() == inputs, "A check expects other inputs.");
  }
  QualityFlags<T> quality{inputs, {}, checks, flags.mutable_data(), peaks.mutable_data(), top};
  for (size_t at = 0; at < static_cast<size_t>(matrix.size()); ++at) {
    const T weight = matrix.data()[at];
    if (weight != 0) quality.taps.push_back({at / inputs, at % inputs, weight});
  }
  return quality;
}

// Returns the largest stored value, if quality is checked.
template <class T>
float run_program(const Program<T>& program, const Source& source, const Calibration* calibration,
                  Out<T>& values, std::optional<Out<uint16_t>>& labels,
                  const std::optional<Dense<bool>>& mask, T fill, size_t threads,
                  std::optional<QualityParts<T>> checked) {
  const size_t pixels = source.lines * source.samples;
  const auto holds = [&](const py::array& array, size_t channels) {
    return static_cast<size_t>(array.size()) == pixels * channels;
  };
  require(source.bands.size() == program.inputs(), "The program expects other bands.");
  require(holds(values, program.outputs()) && (!labels || holds(*labels, 1)) &&
              (!mask || holds(*mask, 1)),
          "An output or the mask has the wrong size.");
  require_fit(calibration, source);
  std::atomic<float> top{0};
  const auto quality = checked ? std::optional(to_quality(*checked, source, &top)) : std::nullopt;
  const Output<T> output{values.mutable_data(), labels ? labels->mutable_data() : nullptr,
                         mask ? mask->data() : nullptr, fill, quality ? &*quality : nullptr};
  const py::gil_scoped_release unlocked;
  run(program, source, calibration, output, threads);
  return top;
}

// Runs on the last axis. Small calls are common, so this does in one step what Python would in
// five.
template <class T>
Out<T> transform(const Program<T>& program, py::array spectra, const Bands& bands,
                 std::optional<Out<T>> out, size_t threads) {
  require(spectra.ndim() > 0, "Spectra have at least one axis.");
  std::vector<py::ssize_t> shape(spectra.shape(), spectra.shape() + spectra.ndim());
  const py::ssize_t stored_bands = std::exchange(shape.back(), program.outputs());
  if (spectra.ndim() > 3) spectra = spectra.reshape({py::ssize_t{-1}, stored_bands});
  Triple sizes{1, 1, 1};
  Triple strides{};
  std::copy_n(spectra.shape(), spectra.ndim(), sizes.end() - spectra.ndim());
  std::copy_n(spectra.strides(), spectra.ndim(), strides.end() - spectra.ndim());
  if (strides[0] == sizes[1] * strides[1]) sizes = {1, sizes[0] * sizes[1], sizes[2]};
  const Source source = memory_source(spectra, sizes, strides, bands, std::nullopt);
  if (!out) out.emplace(std::move(shape));
  if (suits_rows(program)) {
    require(
        source.bands.size() == program.inputs() &&
            static_cast<size_t>(out->size()) == source.lines * source.samples * program.outputs(),
        "The spectra or the output have the wrong size.");
    T* values = out->mutable_data();
    const py::gil_scoped_release unlocked;
    run_rows(program, source, values, threads);
    return *out;
  }
  std::optional<Out<uint16_t>> no_labels;
  run_program<T>(program, source, nullptr, *out, no_labels, std::nullopt, 0, threads, std::nullopt);
  return *out;
}

template <class T>
void write_line_mean(const Source& source, Out<T>& means, size_t threads) {
  require(source.lines > 0 && source.samples > 0 &&
              static_cast<size_t>(means.size()) == source.bands.size() * source.samples,
          "There are no pixels to average, or no room for their means.");
  T* out = means.mutable_data();
  const py::gil_scoped_release unlocked;
  line_mean(source, out, threads);
}

// `totals` are the sums and the counts, as (2, areas, bands).
void add_area_totals(const Source& source, const Calibration* calibration,
                     const Dense<int32_t>& areas, Out<double>& totals, bool in_float32,
                     size_t threads) {
  require(areas.size() > 0 && static_cast<size_t>(areas.size()) == source.lines * source.samples &&
              totals.ndim() == 3 && totals.shape(0) == 2 &&
              extent(totals, 2) == source.bands.size(),
          "The areas or their totals have the wrong size.");
  const py::ssize_t count = totals.shape(1);
  require(std::all_of(areas.data(), areas.data() + areas.size(),
                      [&](int32_t area) { return 0 <= area && area <= count; }),
          "An area is out of range.");
  require_fit(calibration, source);
  const AreaSums out{areas.data(), totals.mutable_data(),
                     totals.mutable_data() + totals.size() / 2};
  const py::gil_scoped_release unlocked;
  (in_float32 ? add_areas<float> : add_areas<double>)(source, calibration, out, threads);
}

template <class T>
void bind_program(py::module_& module, const char* name) {
  py::class_<Program<T>>(module, name)
      .def(py::init<size_t>(), "inputs"_a)
      .def_property_readonly("outputs", &Program<T>::outputs)
      .def_property_readonly("products", &Program<T>::products)
      .def("append",
           [](Program<T>& program, std::string_view operation, size_t inputs, size_t outputs,
              const py::kwargs& fields) {
             program.append(to_stage<T>(operation, {inputs, outputs}, fields));
           })
      .def(
          "keep_alive", [](Program<T>& /*program*/, const py::object& /*owner*/) {},
          py::keep_alive<1, 2>())
      .def("transform", &transform<T>, "spectra"_a, "bands"_a, "out"_a.noconvert(), "threads"_a)
      .def("run", &run_program<T>, "source"_a, "calibration"_a, "values"_a.noconvert(),
           "labels"_a.noconvert(), "mask"_a, "fill"_a, "threads"_a, "quality"_a);
}

}  // namespace

void bind_runner(py::module_& module) {
  module.def("is_ceiling", &is_ceiling, "value"_a);
  module.attr("MOST_NEIGHBOURS") = op::kMostNeighbours;
  py::enum_<Interleave>(module, "Interleave")
      .value("bsq", Interleave::bsq)
      .value("bil", Interleave::bil)
      .value("bip", Interleave::bip);
  py::class_<Source>(module, "Source")
      .def(py::init(&array_source), "array"_a, "bands"_a = py::none(), "no_data"_a = py::none(),
           py::keep_alive<1, 2>())
      .def_static("from_file", &file_source, "descriptor"_a, "offset"_a, "dtype"_a, "shape"_a,
                  "interleave"_a, "lines"_a, "samples"_a, "bands"_a, "no_data"_a)
      .def("add_areas", &add_area_totals, "calibration"_a, "areas"_a, "totals"_a.noconvert(),
           "in_float32"_a, "threads"_a)
      .def("line_mean", &write_line_mean<float>, "means"_a.noconvert(), "threads"_a)
      .def("line_mean", &write_line_mean<double>, "means"_a.noconvert(), "threads"_a);
  py::class_<Calibration>(module, "Calibration")
      .def(py::init<Source, Source>(), "dark"_a, "gain"_a, py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>());
  bind_program<float>(module, "Program32");
  bind_program<double>(module, "Program64");
}

}  // namespace phytospec
