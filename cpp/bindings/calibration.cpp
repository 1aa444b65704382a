// Lets the calibration script run the default estimator with other constants.
#include <map>
#include <string>

#include "common.hpp"
#include "lepski/density.hpp"
#include "refinement/automatic.hpp"

namespace lepski::bindings {
namespace {

using tuning::Refinement;

const std::map<std::string, double Refinement::*>& members() {
  static const std::map<std::string, double Refinement::*> all{
#define X(name, value) {#name, &Refinement::name},
      LEPSKI_KNOBS(X)
#undef X
  };
  return all;
}

}  // namespace

void register_calibration(py::module_& module) {
  module.def("default_constants", [] {
    std::map<std::string, double> values;
    for (const auto& [name, member] : members()) values[name] = Refinement{}.*member;
    return values;
  });
  // With an order, the result's pdf is that derivative.
  module.def("refit", [](const Density& fitted, const std::map<std::string, double>& values,
                         const std::vector<int>& order) {
    Refinement constants;
    for (const auto& [name, value] : values) constants.*members().at(name) = value;
    return without_gil(1, [&] {
      return Density(fitted.sample(), fitted.options(),
                     refine(fitted.sample(), fitted.options(), order, constants));
    });
  });
}

}  // namespace lepski::bindings
