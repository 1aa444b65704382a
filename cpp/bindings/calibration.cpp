// Lets the calibration script run the default estimator with other constants.
#include <map>
#include <string>

#include "common.hpp"
#include "estimators/automatic/automatic.hpp"
#include "lepski/density.hpp"

namespace lepski::bindings {
namespace {

using automatic::tuning::Refinement;

const std::map<std::string, double Refinement::*>& members() {
  static const std::map<std::string, double Refinement::*> all{
#define LEPSKI_CONSTANT(name) {#name, &Refinement::name}
      LEPSKI_CONSTANT(weight_prior),
      LEPSKI_CONSTANT(width_prior),
      LEPSKI_CONSTANT(skew_prior),
      LEPSKI_CONSTANT(tail_prior),
      LEPSKI_CONSTANT(smoothness),
      LEPSKI_CONSTANT(curve_cost),
      LEPSKI_CONSTANT(hidden_curve_cost),
      LEPSKI_CONSTANT(small_sample_cost),
      LEPSKI_CONSTANT(shape_cost),
      LEPSKI_CONSTANT(hidden_cut_cost),
      LEPSKI_CONSTANT(peak_cost),
      LEPSKI_CONSTANT(temperature),
      LEPSKI_CONSTANT(patience),
      LEPSKI_CONSTANT(doubt),
      LEPSKI_CONSTANT(restraint),
      LEPSKI_CONSTANT(firm_evidence),
      LEPSKI_CONSTANT(parameter_cost),
      LEPSKI_CONSTANT(warp_cost),
      LEPSKI_CONSTANT(noisy_warp_cost),
      LEPSKI_CONSTANT(noisy_shrinkage),
      LEPSKI_CONSTANT(cluster_temperature),
      LEPSKI_CONSTANT(prior_rows),
      LEPSKI_CONSTANT(progress_tolerance),
      LEPSKI_CONSTANT(tolerance),
      LEPSKI_CONSTANT(shrinkage),
      LEPSKI_CONSTANT(most_shrinkage),
      LEPSKI_CONSTANT(free_parameters),
      LEPSKI_CONSTANT(window),
      LEPSKI_CONSTANT(accepted_threshold),
      LEPSKI_CONSTANT(rejected_threshold),
      LEPSKI_CONSTANT(local_threshold),
      LEPSKI_CONSTANT(local_growth),
      LEPSKI_CONSTANT(noise_multiplier),
      LEPSKI_CONSTANT(ridge_rows),
      LEPSKI_CONSTANT(clean_slack),
      LEPSKI_CONSTANT(noisy_slack)
#undef LEPSKI_CONSTANT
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
