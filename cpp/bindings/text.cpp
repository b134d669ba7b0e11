#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "bindings/bindings.hpp"
#include "text/cells.hpp"

namespace phytospec {
namespace {

using namespace py::literals;

py::str to_str(std::string_view text) { return {text.empty() ? "" : text.data(), text.size()}; }

// py::list's own assignment costs as much as making a short string.
void put(py::list& list, size_t at, py::object item) {
  PyList_SET_ITEM(list.ptr(), static_cast<py::ssize_t>(at), item.release().ptr());
}

std::unique_ptr<Cells> split(const py::bytes& utf8, char separator) {
  const std::string_view text(utf8);
  const py::gil_scoped_release unlocked;
  return std::make_unique<Cells>(text, separator);
}

std::vector<size_t> filled_rows(const Cells& cells) {
  std::vector<size_t> found;
  for (size_t row = 0; row < cells.rows(); ++row) {
    if (is_filled(cells, row)) found.push_back(row);
  }
  return found;
}

py::str cell_of(const Cells& cells, size_t row, size_t column) {
  require(row < cells.rows(), "There is no such row.");
  std::string scratch;
  return to_str(cells.cell(row, column, scratch));
}

py::bytes transposed_text(const Cells& cells, const Dense<py::ssize_t>& rows,
                          const std::vector<size_t>& columns, char separator) {
  return transposed(cells, to_indices(rows, cells.rows()), columns, separator);
}

std::vector<size_t> widths(const Cells& cells) {
  std::vector<size_t> found(cells.rows());
  for (size_t row = 0; row < found.size(); ++row) found[row] = cells.width(row);
  return found;
}

py::list row_of(const Cells& cells, size_t row) {
  require(row < cells.rows(), "There is no such row.");
  std::string scratch;
  py::list found(cells.width(row));
  for (size_t at = 0; at < cells.width(row); ++at) {
    put(found, at, to_str(cells.cell(row, at, scratch)));
  }
  return found;
}

py::list column_of(const Cells& cells, size_t column, size_t first_row) {
  require(first_row <= cells.rows(), "There is no such row.");
  std::string scratch;
  py::list found(cells.rows() - first_row);
  for (size_t row = first_row; row < cells.rows(); ++row) {
    put(found, row - first_row, to_str(cells.cell(row, column, scratch)));
  }
  return found;
}

bool starts_like_number(std::string_view text) {
  const std::string_view start = text.substr(0, 2);
  return std::all_of(start.begin(), start.end(), [](char c) {
    return (c >= '0' && c <= '9') || c == '.' || c == ',' || c == '-';
  });
}

py::set words(const Cells& cells) {
  std::string scratch;
  py::set found;
  for (size_t row = 0; row < cells.rows(); ++row) {
    for (size_t at = 0; at < cells.width(row); ++at) {
      const std::string_view text = cells.cell(row, at, scratch);
      if (!starts_like_number(text)) found.add(to_str(text));
    }
  }
  return found;
}

py::tuple numbers(const Cells& cells, size_t first_row, std::vector<size_t> columns, char mark,
                  std::vector<std::string> missing, size_t threads) {
  require(first_row <= cells.rows(), "There is no such row.");
  const std::vector<size_t> shape{cells.rows() - first_row, columns.size()};
  const NumberColumns wanted{first_row, std::move(columns), mark, std::move(missing)};
  Out<double> values(shape);
  Out<bool> is_text(shape);
  double* const value_data = values.mutable_data();
  bool* const text_data = is_text.mutable_data();
  {
    const py::gil_scoped_release unlocked;
    read_numbers(cells, wanted, value_data, text_data, threads);
  }
  return py::make_tuple(values, is_text);
}

}  // namespace

void bind_text(py::module_& module) {
  py::class_<Cells>(module, "Cells")
      .def(py::init(&split), "utf8"_a, "separator"_a, py::keep_alive<1, 2>())
      .def("__len__", &Cells::rows)
      .def_property_readonly("ends_in_quotes", &Cells::ends_in_quotes)
      .def("widths", &widths)
      .def("filled_rows", &filled_rows)
      .def("cell", &cell_of, "row"_a, "column"_a)
      .def("transposed", &transposed_text, "rows"_a, "columns"_a, "separator"_a)
      .def("row", &row_of, "row"_a)
      .def("column", &column_of, "column"_a, "first_row"_a)
      .def("words", &words)
      .def("numbers", &numbers, "first_row"_a, "columns"_a, "mark"_a, "missing"_a, "threads"_a);
}

}  // namespace phytospec
