#include <cstring>
#include <limits>

#include "bindings/bindings.hpp"
#include "pls/fit.hpp"
#include "select/cars.hpp"
#include "select/spa.hpp"
#include "select/subsets.hpp"

namespace phytospec {
namespace {

using namespace py::literals;

py::array_t<double> to_array(const std::vector<double>& values, size_t count) {
  return py::array_t<double>(static_cast<py::ssize_t>(count), values.data());
}

py::array_t<double> to_array(const Matrix& matrix, size_t rows) {
  py::array_t<double> array({rows, matrix.columns()});
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(matrix[row], matrix.columns(), array.mutable_data() + row * matrix.columns());
  }
  return array;
}

Indices held_out_samples(const PlsData& data, const Dense<py::ssize_t>& samples) {
  require(static_cast<size_t>(samples.size()) < data.samples(), "No samples are left to fit.");
  return to_indices(samples, data.samples());
}

std::vector<Indices> to_folds(const PlsData& data, const std::vector<Dense<py::ssize_t>>& folds) {
  std::vector<Indices> result;
  result.reserve(folds.size());
  std::vector<int> times_held(data.samples());
  for (const auto& fold : folds) {
    for (const size_t sample : result.emplace_back(held_out_samples(data, fold))) {
      ++times_held[sample];
    }
  }
  require(std::all_of(times_held.begin(), times_held.end(), [](int times) { return times == 1; }),
          "The folds must hold out each sample once.");
  return result;
}

// Masks are mostly false, so a word of them is tested at a time.
Indices true_places(const bool* mask, size_t size) {
  Indices places;
  for (size_t first = 0; first < size; first += sizeof(uint64_t)) {
    const size_t end = std::min(size, first + sizeof(uint64_t));
    uint64_t word = 1;
    if (end - first == sizeof word) std::memcpy(&word, mask + first, sizeof word);
    for (size_t at = first; word != 0 && at < end; ++at) {
      if (mask[at]) places.push_back(at);
    }
  }
  return places;
}

PlsData make_data(const Dense<double>& x, const Dense<double>& y, size_t components,
                  size_t threads) {
  require(
      x.ndim() == 2 && y.ndim() == 2 && x.shape(0) == y.shape(0) && x.size() > 0 && y.size() > 0,
      "x and y are tables with the same number of rows.");
  const py::gil_scoped_release unlocked;
  PlsData data =
      PlsData::centre(x.data(), y.data(), extent(x, 0), extent(x, 1), extent(y, 1), threads);
  data.prepare_for(components, threads);
  return data;
}

py::dict fit(const PlsData& data, size_t components) {
  PlsFit found;
  {
    const py::gil_scoped_release unlocked;
    found = fit_pls(data, components, {});
  }
  return py::dict("x_mean"_a = to_array(data.x_mean, data.bands()),
                  "y_mean"_a = to_array(data.y_mean, data.targets()),
                  "weights"_a = to_array(found.weights, found.rank),
                  "rotations"_a = to_array(found.rotations, found.rank),
                  "loadings"_a = to_array(found.loadings, found.rank),
                  "y_loadings"_a = to_array(found.y_loadings, found.rank),
                  "score_squares"_a = to_array(found.score_squares, found.rank));
}

py::tuple validate(const PlsData& data, size_t components,
                   const std::vector<Dense<py::ssize_t>>& folds, size_t threads) {
  const std::vector<Indices> held_out = to_folds(data, folds);
  py::array_t<double> residuals({size_t{2}, data.samples(), data.targets()});
  double* out = residuals.mutable_data();
  std::vector<double> errors;
  {
    const py::gil_scoped_release unlocked;
    errors = cross_validate(data, components, held_out, out, threads);
  }
  return py::make_tuple(to_array(errors, components), residuals);
}

py::array_t<double> validate_subsets(const PlsData& data, size_t components,
                                     const std::vector<Dense<py::ssize_t>>& folds,
                                     const Dense<bool>& masks, size_t threads) {
  require(masks.ndim() == 2 && extent(masks, 1) == data.bands(),
          "Each subset masks all the bands.");
  require(components > 0, "A fit has at least one component.");
  std::vector<Indices> subsets(extent(masks, 0));
  for (size_t row = 0; row < subsets.size(); ++row) {
    subsets[row] = true_places(masks.data() + row * data.bands(), data.bands());
  }
  const std::vector<Indices> held_out = to_folds(data, folds);
  py::array_t<double> table({subsets.size(), components});
  double* out = table.mutable_data();
  {
    const py::gil_scoped_release unlocked;
    for (const auto& errors :
         cross_validate_subsets(data, components, held_out, subsets, threads)) {
      out = std::copy(errors.begin(), errors.end(), out);
    }
  }
  return table;
}

py::tuple run_spa(const PlsData& data, size_t length, const std::vector<Dense<py::ssize_t>>& folds,
                  size_t threads) {
  require(length > 0, "A chain has at least one band.");
  const std::vector<Indices> held_out = to_folds(data, folds);
  std::vector<SpaChain> found;
  {
    const py::gil_scoped_release unlocked;
    found = spa(data, length, held_out, threads);
  }
  py::array_t<py::ssize_t> chains({data.bands(), length});
  py::array_t<double> errors({data.bands(), length});
  std::fill_n(chains.mutable_data(), chains.size(), -1);
  std::fill_n(errors.mutable_data(), errors.size(), std::numeric_limits<double>::infinity());
  for (size_t start = 0; start < data.bands(); ++start) {
    std::copy(found[start].bands.begin(), found[start].bands.end(), chains.mutable_data(start));
    std::copy(found[start].errors.begin(), found[start].errors.end(), errors.mutable_data(start));
  }
  return py::make_tuple(chains, errors);
}

py::tuple run_cars(const PlsData& data, size_t components,
                   const std::vector<Dense<py::ssize_t>>& left_out, const Indices& survivors,
                   const Dense<double>& uniforms) {
  const size_t count = survivors.size();
  require(left_out.size() == count && uniforms.ndim() == 2 && extent(uniforms, 0) == count &&
              uniforms.size() > 0 && *std::min_element(survivors.begin(), survivors.end()) > 0,
          "Each run needs its samples, a positive band count and its random numbers.");
  std::vector<CarsDraw> draws;
  for (size_t run = 0; run < count; ++run) {
    const double* first = uniforms.data() + run * extent(uniforms, 1);
    draws.push_back({held_out_samples(data, left_out[run]),
                     survivors[run],
                     {first, first + extent(uniforms, 1)}});
  }
  std::vector<CarsRun> runs;
  {
    const py::gil_scoped_release unlocked;
    runs = cars(data, components, draws);
  }
  py::array_t<bool> subsets({count, data.bands()});
  py::array_t<double> coefficients({count, data.bands()});
  std::fill_n(subsets.mutable_data(), subsets.size(), false);
  for (size_t run = 0; run < count; ++run) {
    for (const size_t band : runs[run].bands) *subsets.mutable_data(run, band) = true;
    std::copy_n(runs[run].coefficients.data(), data.bands(), coefficients.mutable_data(run));
  }
  return py::make_tuple(subsets, coefficients);
}

}  // namespace

void bind_pls(py::module_& module) {
  py::class_<PlsData>(module, "PlsData")
      .def(py::init(&make_data), "x"_a, "y"_a, "components"_a, "threads"_a)
      .def_readonly("x_squares", &PlsData::x_squares)
      .def_readonly("y_squares", &PlsData::y_squares)
      .def("fit", &fit, "components"_a)
      .def("cross_validate", &validate, "components"_a, "folds"_a, "threads"_a)
      .def("cross_validate_subsets", &validate_subsets, "components"_a, "folds"_a, "masks"_a,
           "threads"_a)
      .def("spa", &run_spa, "length"_a, "folds"_a, "threads"_a)
      .def("cars", &run_cars, "components"_a, "left_out"_a, "survivors"_a, "uniforms"_a);
}

}  // namespace phytospec
