// From an operation's name and keyword arguments to its struct.
#pragma once

#include <cstring>
#include <string_view>
#include <type_traits>

#include "bindings/bindings.hpp"
#include "runner/program.hpp"

namespace phytospec {

template <class Value>
void read_field(const py::object& given, Value& field) {
  if constexpr (std::is_pointer_v<Value>) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Numba gives the address as an integer.
    field = reinterpret_cast<Value>(given.cast<uintptr_t>());
  } else {
    field = given.cast<Value>();
  }
}

template <class Item>
void read_field(const py::object& given, std::vector<Item>& field) {
  if constexpr (std::is_same_v<Item, op::Node>) {
    const Dense<uint32_t> words(given);
    field.resize(words.nbytes() / sizeof(Item));
    if (!field.empty()) std::memcpy(field.data(), words.data(), field.size() * sizeof(Item));
  } else if constexpr (std::is_same_v<Item, size_t>) {
    field = to_vector<Item>(Dense<py::ssize_t>(given));
  } else if constexpr (std::is_floating_point_v<Item>) {
    field = to_vector<Item>(Dense<Item>(given));
  } else {
    field = given.cast<std::vector<Item>>();
  }
}

template <class T, size_t Index = 0>
Stage<T> to_stage(std::string_view name, const op::Base& sizes, const py::kwargs& fields) {
  if constexpr (Index == std::variant_size_v<Stage<T>>) {
    throw std::invalid_argument("There is no such operation.");
  } else {
    using Operation = std::variant_alternative_t<Index, Stage<T>>;
    if (name != Operation::kName) return to_stage<T, Index + 1>(name, sizes, fields);
    Operation operation;
    static_cast<op::Base&>(operation) = sizes;
    operation.fields([&](const char* key, auto& field) { read_field(fields[key], field); });
    return operation;
  }
}

}  // namespace phytospec
