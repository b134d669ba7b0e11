// One stage on one dense spectrum.
#pragma once

#include "runner/rows.hpp"
#include "runner/tile/baseline.hpp"
#include "runner/tile/callback.hpp"

namespace phytospec::PHYTOSPEC_ISA {

template <class T>
bool apply_to_row(const Stage<T>& stage, const T* in, T* out, T* scratch) {
  const auto run = [=](const auto& operation) {
    using Operation = std::decay_t<decltype(operation)>;
    if constexpr (std::is_same_v<Operation, op::Callback<T>>) {
      return call_on_row(operation, in, scratch, out);
    } else if constexpr (op::kIsCorrection<Operation, T>) {
      correct(operation, RowBands<T>(in, out, operation.inputs));
      return true;
    } else {
      return false;
    }
  };
  return std::visit(run, stage);
}

}  // namespace phytospec::PHYTOSPEC_ISA
