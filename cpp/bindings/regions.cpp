#include "bindings/bindings.hpp"
#include "regions/runs.hpp"

namespace phytospec {
namespace {

using namespace py::literals;

py::array_t<int64_t> to_array(const std::vector<int64_t>& values) {
  return py::array_t<int64_t>(static_cast<py::ssize_t>(values.size()), values.data());
}

// The runs' starts, lengths, values and connected areas.
template <class Value>
py::tuple label_runs(const Out<Value>& image, bool diagonally) {
  require(image.ndim() == 2, "An image has two axes.");
  const size_t lines = extent(image, 0);
  const size_t samples = extent(image, 1);
  Runs runs;
  std::vector<int64_t> areas;
  {
    const py::gil_scoped_release unlocked;
    runs = find_runs(image.data(), lines, samples);
    areas = connect_runs(runs, samples, diagonally);
  }
  return py::make_tuple(to_array(runs.starts), to_array(runs.lengths), to_array(runs.values),
                        to_array(areas));
}

}  // namespace

void bind_regions(py::module_& module) {
  module.def("label_runs", &label_runs<uint8_t>, "image"_a.noconvert(), "diagonally"_a);
  module.def("label_runs", &label_runs<int32_t>, "image"_a.noconvert(), "diagonally"_a);
}

}  // namespace phytospec
