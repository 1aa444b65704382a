// The named rules with calibrated constants, in one to three dimensions.
#include "estimators/rules/engine.hpp"

#include <algorithm>
#include <utility>

#include "estimators/rules/linear.hpp"
#include "estimators/rules/notices.hpp"
#include "estimators/rules/search.hpp"
#include "sample/rounding.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"
#include "select/smoothness.hpp"

namespace lepski::inline rules {
namespace {

Estimate from_choice(Choice choice, const Sample& sample, const Target& target) {
  Estimate estimate;
  estimate.kind = EstimateKind::surface;
  estimate.surface = linear_estimate(sample, target, choice.bandwidth);
  estimate.bandwidth = std::move(choice.bandwidth);
  estimate.selection = std::move(choice.selection);
  estimate.notices = std::move(choice.notices);
  return estimate;
}

void set_rounding(Target& target, const Rounding& rounding) {
  std::ranges::copy(rounding.step, target.rounding_step.begin());
  std::ranges::copy(rounding.resolution, target.resolution.begin());
}

/// The global choice for `rows`, among the bandwidths that the noise of `sample` allows.
Choice choose_for(const Sample& rows, const Sample& sample, const Target& target,
                  const Search& search) {
  const std::vector<Portion> parts = parts_of(rows, target, box_of(sample));
  const Portion& core = parts.front();
  const BandwidthGrid bandwidths(sample, target, core.scales, search.isotropic);
  return choose_globally(rows, box_of(core.rows), target, bandwidths, search);
}

/// Lepski (2016), Sections 4 and 5: the first half selects for the density of the rows as they
/// were observed, and that one bandwidth serves the second half for any noise and any derivative.
Estimate estimate_by_plugging_in(const Sample& sample, const Target& target, const Search& search) {
  const auto [first, second] = split_in_half(sample);
  const Sample observed{{{pooled(first), Noise{}}}};
  Target plain = target;
  plain.order = {};
  for (Bounds& bounds : plain.bounds) {
    // Noise carries rows past a bound, so it is no edge of their density.
    if (has_noise(sample) && !bounds.periodic) bounds = {};
  }
  return from_choice(choose_for(observed, sample, plain, search), second, target);
}

Estimate estimate_centred(const Sample& sample, const Options& options, Target& target,
                          const tuning::RuleConstants& constants) {
  if (!options.bandwidth.empty())
    return from_choice({{}, options.bandwidth, {}, {}}, sample, target);
  const Search search = search_from(options, target.dimension, constants);
  Rounding rounding = find_rounding(sample);
  set_rounding(target, rounding);

  Estimate estimate;
  if (options.rule == Rule::pointwise) {
    if (target.dimension == 1) target.within_cells = tuning::pointwise_within_cells;
    estimate = estimate_pointwise(parts_of(sample, target, box_of(sample)), target, search);
  } else if (options.rule == Rule::plugin) {
    estimate = estimate_by_plugging_in(sample, target, search);
    check_plugin_noise(sample, options.p, estimate.notices);
  } else {
    estimate = from_choice(choose_for(sample, sample, target, search), sample, target);
  }
  estimate.rounding = std::move(rounding.step);
  return estimate;
}

}  // namespace

Estimate estimate_with_constants(const Sample& sample, const Options& options,
                                 std::span<const int> order,
                                 const tuning::RuleConstants& constants) {
  Target target(sample.dimension(), options.kernel.value_or(Kernel{}), options.bounds, order);
  require_smooth_kernel(target.kernel, sample, order);
  // Most noise is centred already, and then the rows need not be copied.
  const bool centred = std::ranges::all_of(sample.groups, [&](const Group& group) {
    return group.noise.none() || std::ranges::count(group.noise.centre(target.dimension), 0.0) ==
                                     std::ssize(group.data.lower);
  });
  return centred ? estimate_centred(sample, options, target, constants)
                 : estimate_centred(with_centred_noise(sample), options, target, constants);
}

Estimate estimate_on_lattice(const Sample& sample, const Options& options,
                             std::span<const int> order) {
  return estimate_with_constants(sample, options, order, {});
}

std::vector<double> global_bandwidth(const Sample& sample, const Options& options) {
  const Sample rows = with_centred_noise(sample);
  Target target(rows.dimension(), options.kernel.value_or(Kernel{}), options.bounds);
  set_rounding(target, find_rounding(rows));
  Search search = search_from(options, target.dimension, {});
  const Portion core = std::move(parts_of(rows, target, box_of(rows)).front());
  const Box box = box_of(core.rows);
  if (search.candidates && !has_room_for(*search.candidates, rows, box, target, search.p))
    search.candidates.reset();
  const BandwidthGrid bandwidths(rows, target, core.scales, search.isotropic);
  return choose_globally(rows, box, target, bandwidths, search).bandwidth;
}

}  // namespace lepski::inline rules
