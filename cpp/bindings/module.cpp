// The private module lepski._core: one registration function for each topic.
#include "common.hpp"

namespace lepski::bindings {

void register_noise(py::module_& module);
void register_fit(py::module_& module);
void register_density(py::module_& module);
void register_extensions(py::module_& module);
void register_state(py::module_& module);
void register_calibration(py::module_& module);
void register_rules(py::module_& module);

}  // namespace lepski::bindings

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of lepski. Private.";
  lepski::bindings::register_noise(module);
  lepski::bindings::register_fit(module);
  lepski::bindings::register_density(module);
  lepski::bindings::register_extensions(module);
  lepski::bindings::register_state(module);
  lepski::bindings::register_calibration(module);
  lepski::bindings::register_rules(module);
}
