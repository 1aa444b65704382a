#include "estimators/estimate.hpp"

#include "estimators/automatic/automatic.hpp"
#include "estimators/direct/named_rules.hpp"
#include "estimators/printed/as_printed.hpp"
#include "estimators/rules/engine.hpp"

namespace lepski::inline estimators {

Estimate estimate(const Sample& sample, const Options& options, std::span<const int> order) {
  if (options.constants == Constants::theory) return estimate_as_printed(sample, options, order);
  if (sample.dimension() > max_lattice_dimension) return estimate_directly(sample, options, order);
  if (options.rule == Rule::automatic) return refine(sample, options, order, {});
  return estimate_on_lattice(sample, options, order);
}

}  // namespace lepski::inline estimators
