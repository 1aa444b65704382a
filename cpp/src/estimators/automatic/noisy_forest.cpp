#include "estimators/automatic/noisy_forest.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "column/scores.hpp"
#include "estimators/automatic/automatic.hpp"
#include "estimators/automatic/stack.hpp"
#include "field/box.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

/// A noisy column's model is of its rows as observed, which may lie out of bounds. Its own fit and
/// its scores are of the true rows.
Axis fitted_axis(const Sample& column, const Bounds& bounds, const tuning::Refinement& constants) {
  const bool noisy = has_noise(column);
  Axis axis(ColumnModel(pooled(column), noisy && !bounds.periodic ? Bounds{} : bounds));
  axis.noisy = noisy;
  if (!noisy) {
    axis.fit_alone(constants);
    return axis;
  }
  Options options;
  if (!is_open(bounds)) options.bounds = {bounds};
  axis.alone = refine(column, options, {}, constants);
  if (!is_open(bounds)) axis.set_scores(bounds);
  return axis;
}

/// A noisy column keeps the forest's margin, which the other columns have helped to sharpen, unless
/// that strays out of bounds. Then it takes its own fit, as exact columns do.
Transform transform_of(const Field& latent, const Axis& axis, std::size_t j, const Bounds& bounds) {
  if (axis.noisy && !bounds.periodic) {
    std::vector<Bounds> slab(latent.dimension);
    slab[j] = bounds;
    if (box_mass(latent, slab) > mass(latent) - 1e-7) return {};
  }
  return matching_margin(axis.scores, pooled_margin(latent, j));
}

}  // namespace

Estimate fit_noisy_forests(Sample sample, const std::vector<Bounds>& bounds,
                           const tuning::Refinement& constants) {
  const std::size_t dimension = sample.dimension();
  const auto limits = [&](std::size_t j) { return bounds.empty() ? Bounds{} : bounds[j]; };
  std::vector<std::optional<Axis>> fitted(dimension);
  parallel_for(dimension, 1, [&](std::size_t j, std::size_t /*end*/, int /*thread*/) {
    fitted[j] = fitted_axis(marginal_sample(sample, {&j, 1}), limits(j), constants);
  });
  std::vector<Axis> axes;
  Estimate estimate;
  for (std::optional<Axis>& own : fitted) {
    const Axis& axis = axes.emplace_back(std::move(*own));
    estimate.columns.push_back(axis.noisy ? ColumnAtoms{} : axis.model.column.atoms);
    estimate.rounding.push_back(axis.model.column.step);
    estimate.bandwidth.push_back(axis.alone.bandwidth[0]);
  }
  for (auto& [data, noise] : sample.groups) {
    data = distinct_rows(data);
    allow_for_copies(data, columns_of(axes));
  }

  const WeightedPoints rows = pooled(sample);
  Stack stack(rows, axes, constants);
  stack.set_noise(sample);
  stack.add_forests();
  std::vector<TransformedField> terms;
  for (Candidate& candidate : std::move(stack).stacked()) {
    std::vector<Transform> transforms(dimension);
    parallel_for(dimension, 1, [&](std::size_t j, std::size_t /*end*/, int /*thread*/) {
      transforms[j] = transform_of(candidate.latent, axes[j], j, limits(j));
    });
    terms.push_back({std::move(transforms), std::move(candidate.latent)});
  }
  set_law(estimate, std::move(terms), rows.lower, rows.upper, bounds);
  return estimate;
}

}  // namespace lepski::inline automatic
