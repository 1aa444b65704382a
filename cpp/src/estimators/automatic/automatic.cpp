#include "estimators/automatic/automatic.hpp"

#include <algorithm>
#include <cmath>

#include "base/threads.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/part_fit.hpp"
#include "estimators/automatic/shapes/atoms.hpp"
#include "estimators/automatic/shapes/edges.hpp"
#include "estimators/automatic/shapes/isolated_points.hpp"
#include "estimators/automatic/shapes/periodic_cuts.hpp"
#include "field/field_queries.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

/// The main part speaks for the fit's bandwidth, selection and rotation.
void describe(Estimate& estimate, const Part& main) {
  const std::size_t dimension = main.frame.dimension;
  estimate.selection = main.layout.selection;
  estimate.bandwidth.assign(main.layout.bandwidth.data(), main.layout.bandwidth.data() + dimension);
  if (main.frame.axes == Frame{}.axes) return;
  estimate.rotation = Matrix(dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    std::copy_n(main.frame.axes[j].begin(), dimension, &estimate.rotation(j, 0));
  }
}

Field fitted_parts(const Plan& plan, const Options& options, double total,
                   std::span<const int> order, const tuning::Refinement& constants) {
  Field field{.dimension = plan.parts.front().frame.dimension,
              .patches = std::vector<Patch>(plan.parts.size()),
              .kernels = {},
              .bounds = options.bounds};
  parallel_for(plan.parts.size(), 1, [&](std::size_t k, std::size_t /*end*/, int /*thread*/) {
    field.patches[k] =
        fit_part(plan.parts[k], total_weight(plan.parts[k].rows) / total, order, constants);
    for (std::size_t j = 0; j < options.bounds.size(); ++j) {
      // The lattice starts at its own seam, but it wraps, so any period's limits will do.
      if (options.bounds[j].periodic) field.patches[k].limits[j] = options.bounds[j];
    }
  });
  if (plan.strays.groups.empty() || !order.empty()) return field;
  const Moments bulk = moments(pooled(plan.parts.front().rows));
  std::vector<double> deviations = plan.least_deviations;
  for (std::size_t j = 0; j < deviations.size(); ++j)
    deviations[j] = std::max(std::sqrt(bulk.covariance(j, j)), deviations[j]);
  add_strays(field, pooled(plan.strays), total, bulk.mean, deviations);
  return field;
}

}  // namespace

Estimate refine(Sample sample, const Options& options, std::span<const int> order,
                const tuning::Refinement& constants) {
  const Sample whole = without_swamped_groups(with_centred_noise(std::move(sample)));
  const double total = total_weight(whole);
  Estimate estimate;
  sample = whole;
  estimate.atoms = extract_atoms(sample);
  const double continuous = total_weight(sample) / total;
  const Rounding rounding = find_rounding(sample);
  estimate.rounding = rounding.step;
  if (std::ranges::min(rounding.resolution) == 0.0) {
    for (Group& group : sample.groups) merge_repeats(group.data);
  }

  const std::vector<Bounds> bounds = with_quiet_seams(sample, options.bounds);
  const Plan plan = plan_parts(std::move(sample), whole, rounding, bounds);
  describe(estimate, plan.parts.front());
  estimate.edges.resize(whole.dimension());
  for (const Part& part : plan.parts)
    report_edges(part.frame.limits, whole, bounds, estimate.edges);

  Field field = fitted_parts(plan, options, total, order, constants);
  if (!order.empty()) {
    estimate.kind = EstimateKind::surface;
    estimate.surface = Surface{.field = std::move(field), .direct = {}};
    return estimate;
  }
  const double size = effective_size(whole);
  add_spill(field, estimate.edges, rounding.step, size);
  add_floor(field, tuning::floor_rows / (size + 30.0));
  normalise(field, continuous);
  estimate.density = std::move(field);
  return estimate;
}

}  // namespace lepski::inline automatic
