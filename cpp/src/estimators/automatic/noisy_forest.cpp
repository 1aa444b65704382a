#include "estimators/automatic/noisy_forest.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "column/scores.hpp"
#include "estimators/automatic/automatic.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/stack.hpp"
#include "field/box.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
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
  axis.set_scores(bounds);
  return axis;
}

/// Whether the margin is within Kolmogorov's band of the column's own fit, and reaches its
/// outermost rows. A few wild rows get no component of their own, and may stretch those of the
/// others.
bool follows_own_fit(const Field& margin, const Axis& axis, double size) {
  const auto share = [&](Bounds box) { return box_mass(margin, {&box, 1}) / mass(margin); };
  const Bounds all;
  for (int k = -8; k <= 8; ++k) {
    const double z = 0.25 * k;
    const double gap = share({all.lower, axis.scores.inverse(z)}) - normal_mass(all.lower, z);
    if (std::abs(gap) > axis.model.column.band) return false;
  }
  const double tail = 0.7 / size, z = normal_quantile(tail, all.lower, all.upper);
  return std::min(share({all.lower, axis.scores.inverse(z)}),
                  share({axis.scores.inverse(-z), all.upper})) > tuning::least_tail_ratio * tail;
}

/// A noisy column keeps the forest's margin, which the other columns have helped to sharpen, unless
/// that strays out of bounds or from its own fit. Then it takes that fit, as exact columns do.
Transform transform_of(const Field& latent, const Axis& axis, std::size_t j, const Bounds& bounds,
                       double size) {
  const Field margin = pooled_margin(latent, j);
  const bool kept = axis.noisy && !bounds.periodic &&
                    box_mass(margin, {&bounds, 1}) > mass(margin) - 1e-7 &&
                    follows_own_fit(margin, axis, size);
  return kept ? Transform{} : matching_margin(axis.scores, margin);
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
      transforms[j] = transform_of(candidate.latent, axes[j], j, limits(j), effective_size(rows));
    });
    terms.push_back({std::move(transforms), std::move(candidate.latent)});
  }
  set_law(estimate, std::move(terms), rows.lower, rows.upper, bounds);
  return estimate;
}

}  // namespace lepski::inline automatic
