#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace phytospec {

namespace py = pybind11;

// An argument that is converted to a dense array of T if it is not one.
template <class T>
using Dense = py::array_t<T, py::array::c_style | py::array::forcecast>;

// An argument that must be a dense array of T already.
template <class T>
using Out = py::array_t<T, py::array::c_style>;

// Python words the messages that users see. These checks keep memory safe whatever it passes.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

inline size_t extent(const py::array& array, py::ssize_t axis) { return array.shape(axis); }

template <class To, class From>
std::vector<To> to_vector(const Dense<From>& array) {
  return {array.data(), array.data() + array.size()};
}

inline std::vector<size_t> to_indices(const Dense<py::ssize_t>& array, size_t limit) {
  std::vector<size_t> indices = to_vector<size_t>(array);
  require(std::all_of(indices.begin(), indices.end(), [&](size_t index) { return index < limit; }),
          "An index is out of range.");
  return indices;
}

void bind_runner(py::module_& module);
void bind_regions(py::module_& module);
void bind_signals(py::module_& module);
void bind_context(py::module_& module);
void bind_pls(py::module_& module);
void bind_text(py::module_& module);

}  // namespace phytospec
