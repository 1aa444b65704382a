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
void register_posterior(py::module_& module);
void register_regress(py::module_& module);

namespace {

/// Pickle's protocols 0 and 1 would instantiate pybind11's base class, which aborts the process.
/// What protocol 2 reduces an object to can be written in those too.
void reduce_by_protocol_2(const py::module_& module) {
  const py::object reduce = py::module_::import("builtins").attr("object").attr("__reduce_ex__");
  for (const auto& [name, member] : module.attr("__dict__").cast<py::dict>()) {
    if (!py::isinstance<py::type>(member)) continue;
    member.attr("__reduce_ex__") = py::cpp_function(
        [reduce](const py::object& self, int) { return reduce(self, 2); }, py::is_method(member));
  }
}

}  // namespace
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
  lepski::bindings::register_posterior(module);
  lepski::bindings::register_regress(module);
  lepski::bindings::reduce_by_protocol_2(module);
}
