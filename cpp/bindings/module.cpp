#include <cstdlib>
#include <system_error>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "bindings/bindings.hpp"
#include "runner/source.hpp"
#include "simd/kernel_set.hpp"
#include "support/interrupt.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace phytospec;
  module.doc() = "The compiled core of phytospec. Private: call phytospec.kernels instead.";
  module.def("instruction_sets", &instruction_sets);
  module.def("instruction_set", &instruction_set);
  module.def("use_instruction_set", &use_instruction_set, py::arg("name"));
  // glibc keeps what one thread freed for that thread alone: 300 MB after a large mosaic.
  module.def("return_freed_memory", [] {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
  });
  const char* chosen = std::getenv("PHYTOSPEC_INSTRUCTION_SET");
  if (chosen != nullptr && *chosen != '\0') use_instruction_set(chosen);
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const FileShrank& error) {
      py::set_error(PyExc_OSError, error.what());
    } catch (const std::system_error& error) {
      py::set_error(PyExc_OSError, error.what());
    }
  });
  poll_interrupt = [] {
    const py::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    // Signals reach only the main thread. The others are told by their pool.
    py::module_::import("phytospec.progress").attr("check_stop")();
  };
  bind_runner(module);
  bind_regions(module);
  bind_context(module);
  bind_pls(module);
  bind_signals(module);
  bind_text(module);
}
