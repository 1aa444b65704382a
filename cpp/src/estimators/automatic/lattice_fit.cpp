#include "estimators/automatic/lattice_fit.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "column/table.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/part_fit.hpp"
#include "estimators/automatic/shapes/edges.hpp"
#include "estimators/automatic/shapes/isolated_points.hpp"
#include "estimators/automatic/shapes/periodic_cuts.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "sample/marginal.hpp"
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

Field fitted_parts(const Plan& plan, const std::vector<Bounds>& bounds, double total,
                   std::span<const int> order, const tuning::Refinement& constants,
                   LatticeFit& fit) {
  std::vector<Freedom> freedoms(plan.parts.size());
  Field field{.dimension = plan.parts.front().frame.dimension,
              .patches = std::vector<Patch>(plan.parts.size()),
              .kernels = {},
              .bounds = bounds};
  parallel_for(plan.parts.size(), 1, [&](std::size_t k, std::size_t /*end*/, int /*thread*/) {
    std::tie(field.patches[k], freedoms[k]) =
        fit_part(plan.parts[k], total_weight(plan.parts[k].rows) / total, order, constants);
    for (std::size_t j = 0; j < bounds.size(); ++j) {
      // The lattice starts at its own periodic cut, but it wraps, so any period's limits will do.
      if (bounds[j].periodic) field.patches[k].limits[j] = bounds[j];
    }
  });
  for (const auto& [start, correction] : freedoms) {
    fit.correction += correction;
    fit.optimism += tuning::start_optimism * start + tuning::correction_optimism * correction;
  }
  if (plan.isolated.groups.empty() || !order.empty()) return field;
  const Moments bulk = moments(pooled(plan.parts.front().rows));
  std::vector<double> deviations = plan.least_deviations;
  for (std::size_t j = 0; j < deviations.size(); ++j)
    deviations[j] = std::max(std::sqrt(bulk.covariance(j, j)), deviations[j]);
  fit.optimism += 2.0 * effective_size(plan.isolated);
  add_isolated_points(field, pooled(plan.isolated), total, bulk.mean, deviations);
  return field;
}

LatticeFit fit_in_order(Sample sample, const std::vector<Bounds>& bounds, const Rounding& rounding,
                        std::span<const int> order, const tuning::Refinement& constants,
                        std::span<const double> jumps) {
  const Sample whole = sample;
  const std::vector<Bounds> cut = with_quiet_cuts(sample, bounds);
  const Plan plan = plan_parts(std::move(sample), whole, rounding, cut, jumps);
  LatticeFit fit;
  fit.resolved = plan.resolved;
  Estimate& estimate = fit.estimate;
  describe(estimate, plan.parts.front());
  estimate.edges.resize(whole.dimension());
  for (const Part& part : plan.parts) report_edges(part.frame.limits, whole, cut, estimate.edges);

  Field field = fitted_parts(plan, bounds, total_weight(whole), order, constants, fit);
  if (!order.empty()) {
    estimate.kind = EstimateKind::surface;
    estimate.surface = Surface{.field = std::move(field), .direct = {}};
    return fit;
  }
  const double size = effective_size(whole);
  add_spill(field, estimate.edges, rounding.resolution, size);
  add_floor(field, tuning::floor_rows / (size + 30.0));
  normalise(field);
  estimate.density = std::move(field);
  return fit;
}

/// Gives each entry of row-major vectors the place that `back` names.
void reorder(std::vector<double>& vectors, std::span<const std::size_t> back) {
  const std::vector<double> given = vectors;
  for (std::size_t k = 0; k < given.size(); ++k)
    vectors[k] = given[k - k % back.size() + back[k % back.size()]];
}

}  // namespace

bool LatticeFit::leaves_little(double rows) const {
  const tuning::Accepted most = tuning::accepted[estimate.edges.size() - 1];
  return resolved && correction < most.correction + most.correction_per_root * std::sqrt(rows) &&
         optimism < most.optimism * std::pow(rows, most.power);
}

// The searches amplify rounding errors, so they always see the columns in one order.
LatticeFit fit_on_lattices(Sample sample, const std::vector<Bounds>& bounds,
                           const Rounding& rounding, std::span<const int> order,
                           const tuning::Refinement& constants, std::span<const double> jumps) {
  const std::vector<std::size_t> axes =
      sample.dimension() == 1 ? std::vector<std::size_t>(1) : canonical_order(pooled(sample));
  if (std::ranges::is_sorted(axes))
    return fit_in_order(std::move(sample), bounds, rounding, order, constants, jumps);
  LatticeFit fit = fit_in_order(marginal_sample(sample, axes), picked(bounds, axes),
                                {picked(rounding.step, axes), picked(rounding.resolution, axes)},
                                picked<int>({order.begin(), order.end()}, axes), constants, jumps);
  std::vector<std::size_t> back(axes.size());
  for (std::size_t k = 0; k < axes.size(); ++k) back[axes[k]] = k;
  Estimate& estimate = fit.estimate;
  Field& field = order.empty() ? estimate.density : estimate.surface.field;
  field = permuted(field, back);
  estimate.edges = picked(estimate.edges, back);
  reorder(estimate.rotation.values, back);
  if (estimate.rotation.size > 0) return fit;
  reorder(estimate.bandwidth, back);
  reorder(estimate.selection.candidates, back);
  return fit;
}

LatticeFit fit_on_lattices(WeightedPoints rows, const std::vector<Bounds>& bounds,
                           std::vector<double> resolution, std::span<const int> order,
                           const tuning::Refinement& constants, std::span<const double> jumps) {
  resolution.resize(rows.dimension);
  const Rounding rounding{.step = std::vector<double>(rows.dimension),
                          .resolution = std::move(resolution)};
  Sample sample;
  sample.groups.push_back({std::move(rows), {}});
  const bool open = std::ranges::all_of(bounds, is_open);
  return fit_on_lattices(std::move(sample), open ? std::vector<Bounds>() : bounds, rounding, order,
                         constants, jumps);
}

}  // namespace lepski::inline automatic
