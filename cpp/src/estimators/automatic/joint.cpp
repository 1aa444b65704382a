#include "estimators/automatic/joint.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "column/classes.hpp"
#include "column/scores.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/faithfulness.hpp"
#include "estimators/automatic/frames.hpp"
#include "estimators/automatic/stack.hpp"
#include "estimators/automatic/thin_relations.hpp"
#include "field/box.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/section.hpp"
#include "sample/statistics.hpp"
#include "sample/weighted_points.hpp"

namespace lepski::inline automatic {
namespace {

using enum AxisScale;

void for_each_axis(std::size_t dimension, const auto& work) {
  parallel_for(dimension, 1, [&](std::size_t j, std::size_t /*end*/, int /*thread*/) { work(j); });
}

std::vector<Axis> axes_of(const WeightedPoints& rows, std::span<const Bounds> bounds,
                          std::span<const ColumnAtoms> known) {
  std::vector<std::optional<ColumnModel>> models(rows.dimension);
  for_each_axis(rows.dimension, [&](std::size_t j) {
    models[j].emplace(projected(rows, {&j, 1}), bounds.empty() ? Bounds{} : bounds[j], known[j]);
  });
  std::vector<Axis> axes;
  axes.reserve(models.size());
  for (std::optional<ColumnModel>& model : models) axes.emplace_back(std::move(*model));
  return axes;
}

bool is_faithful(std::span<const TransformedField> margins, const ColumnModel& model) {
  const FittedLaw law(margins);
  return is_faithful([&](double x) { return law.cdf(x); }, model.column, model.column.band);
}

/// The share of the mass that can have these margins, if the rest has the column's own fit.
double faithful_share(std::span<const TransformedField> margins, const Axis& axis) {
  const FittedLaw law(margins);
  double share = 0.99;
  const auto blend = [&](double x) {
    return std::lerp(normal_mass(Bounds{}.lower, axis.scores(x).value), law.cdf(x), share);
  };
  while (share > 0.1 && !is_faithful(blend, axis.model.column, axis.model.column.band))
    share *= 0.8;
  return share;
}

/// Whether the margins are as good as the column's own fit. So near a distance to the rows
/// themselves would fail half the columns of the true law.
bool is_near_own_fit(std::span<const TransformedField> margins, const Axis& axis) {
  const FittedLaw law(margins);
  for (int k = -24; k <= 24; ++k) {
    const double z = 0.1 * k;
    const double gap = law.cdf(axis.scores.inverse(z)) - normal_mass(Bounds{}.lower, z);
    if (std::abs(gap) > axis.model.column.band / tuning::forest_strictness) return false;
  }
  return true;
}

/// The transform that a candidate was fitted under, with its tails brought within the support.
/// That may take the `matching` one, which is then left there.
Transform own_transform(const Axis& axis, AxisScale scale, const Field& margin, bool few,
                        Transform& matching) {
  const Transform& natural = axis.transform(scale);
  const Bounds limits = transformed(axis.model.support, natural);
  // Student tails would inflate the moments. Past three columns those on a straight scale stay,
  // since matching them would bend linear relations.
  const bool stretched = scale == scores || (!margin.mixtures.empty() && (few || scale == tame));
  const bool inside =
      !stretched && (is_open(limits) || box_mass(margin, {&limits, 1}) > mass(margin) - 1e-7);
  if (inside) return natural;
  matching = matching_margin(axis.scores, margin);
  return matching_tails(natural, matching, axis.scores);
}

/// Gives each candidate its transform on one axis. If the column has atoms, or if the candidates
/// together contradict its rows, all take the column's own fit as their margin. `fitted` gets the
/// transforms without that last change, and the result is the share of the mass that could keep
/// them.
double set_transforms(std::span<const Candidate> candidates, const Axis& axis, std::size_t j,
                      std::span<TransformedField> terms, std::span<std::vector<Transform>> fitted) {
  const bool atoms = axis.model.has_atoms();
  // No relation is thin across levels, nor on a lattice of scores.
  const bool levels =
      axis.model.column.atoms.discrete || (atoms && candidates.back().latent.mixtures.empty());
  const bool few = fitted[0].size() <= max_lattice_dimension;
  if (few && axis.model.support.periodic) return 1.0;
  std::vector<TransformedField> margins;
  for (const auto& [scales, latent] : candidates) {
    Field margin = pooled_margin(latent, j);
    Transform transform =
        levels ? Transform{}
               : own_transform(axis, scales[j], margin, few, terms[margins.size()].transforms[j]);
    margins.push_back({{std::move(transform)}, std::move(margin)});
  }

  const bool kept =
      !atoms && (few || is_near_own_fit(margins, axis)) && is_faithful(margins, axis.model);
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    Transform& chosen = terms[k].transforms[j];
    if (kept) {
      chosen = margins[k].transforms[0];
    } else if (chosen.is_identity()) {
      chosen = matching_margin(axis.scores, margins[k].latent);
    }
    fitted[k][j] = levels ? chosen : margins[k].transforms[0];
  }
  return kept || levels ? 1.0 : faithful_share(margins, axis);
}

bool has_faithful_margins(const Candidate& candidate, std::span<const Axis> axes) {
  for (std::size_t j = 0; j < axes.size(); ++j) {
    const TransformedField margin{{Transform{}}, pooled_margin(candidate.latent, j)};
    if (!axes[j].model.support.periodic && !is_faithful({&margin, 1}, axes[j].model)) return false;
  }
  return true;
}

/// The continuous part of the law, of mass 1. It also gives the estimate its bandwidths and edges.
std::vector<TransformedField> fitted_terms(WeightedPoints rows, std::vector<Axis>& axes,
                                           const tuning::Refinement& constants,
                                           Estimate& estimate) {
  allow_for_copies(rows, columns_of(axes));
  const auto any = [&](auto holds) {
    return std::ranges::any_of(axes, [&](const Axis& axis) { return holds(axis.model); });
  };
  const bool atoms = any([](const ColumnModel& model) { return model.has_atoms(); });
  double gain = 0.0;
  for (const Axis& axis : axes) gain += axis.model.scale.gain;

  const bool periodic = any([](const ColumnModel& model) { return model.support.periodic; });
  const bool few = axes.size() <= max_lattice_dimension;
  const double size = effective_size(rows);

  Stack stack(rows, axes, constants);
  std::vector<AxisScale> frames{scores};
  if (few && !atoms && gain > tuning::most_gain_alone) {
    frames.insert(frames.begin(), gain > tuning::most_gain_on_own_scale ? tame : own);
  } else if (few && !atoms) {
    const LatticeFit first = stack.add_lattices({{own}}, estimate);
    if (first.leaves_little(size) && has_faithful_margins(stack.candidates().front(), axes)) {
      estimate.edges = first.estimate.edges;
      return {{std::vector<Transform>(axes.size()), stack.candidates().front().latent}};
    }
  }
  for_each_axis(axes.size(), [&](std::size_t j) { axes[j].fit_alone(constants); });
  for (const Axis& axis : axes) {
    estimate.edges.push_back(axis.alone.edges[0]);
    if (!few) estimate.bandwidth.push_back(axis.alone.bandwidth[0]);
  }
  if (few) stack.add_lattices(frames, estimate);
  // Forests gain what no lattice resolves, or what costs a lattice many parameters, unless they
  // would see only a share of the rows. They do not wrap.
  const bool intricate =
      few && size < 2.0 * tuning::most_scored_rows &&
      stack.least_optimism() >
          tuning::forest_optimism * std::sqrt(size + 200.0) * static_cast<double>(axes.size() - 1);
  if (!few || (!periodic && (intricate || !stack.resolved()))) stack.add_forests();

  std::vector<Candidate> candidates = std::move(stack).stacked();
  std::vector<TransformedField> terms(candidates.size(), {std::vector<Transform>(axes.size()), {}});
  std::vector fitted(terms.size(), std::vector<Transform>(axes.size()));
  std::vector<double> shares(axes.size());
  for_each_axis(axes.size(), [&](std::size_t j) {
    shares[j] = set_transforms(candidates, axes[j], j, terms, fitted);
  });
  for (std::size_t k = 0; k < terms.size(); ++k) terms[k].latent = std::move(candidates[k].latent);
  if (const double share = std::ranges::min(shares); share < 1.0)
    keep_thin_relations(terms, fitted, share, canonical_order(rows));
  return terms;
}

/// The same, from a fit of each class. The heaviest speaks for the bandwidths.
std::vector<TransformedField> terms_by_class(std::vector<WeightedPoints> classes,
                                             std::span<const Bounds> supports,
                                             const tuning::Refinement& constants,
                                             Estimate& estimate) {
  const auto weight = [](const WeightedPoints& rows) { return total_weight(rows); };
  std::ranges::stable_sort(classes, std::greater{}, weight);
  const double total =
      std::transform_reduce(classes.begin(), classes.end(), 0.0, std::plus{}, weight);
  const std::vector<ColumnAtoms> known = estimate.columns;
  std::vector<TransformedField> terms;
  for (const WeightedPoints& rows : classes) {
    std::vector<Axis> axes = axes_of(rows, supports, known);
    Estimate lesser;
    Estimate& facts = terms.empty() ? estimate : lesser;
    for (TransformedField& term : fitted_terms(rows, axes, constants, facts))
      scale(terms.emplace_back(std::move(term)).latent, weight(rows) / total);
    for (std::size_t j = 0; j < axes.size(); ++j) {
      // Where one class ends and the next begins, the law has no edge.
      Bounds& edges = estimate.edges[j];
      edges = {std::min(edges.lower, facts.edges[j].lower),
               std::max(edges.upper, facts.edges[j].upper)};
      std::vector<double>& values = estimate.columns[j].values;
      std::ranges::set_union(std::exchange(values, {}), axes[j].model.column.atoms.values,
                             std::back_inserter(values));
    }
  }
  return terms;
}

}  // namespace

Estimate fit_jointly(const WeightedPoints& given, const std::vector<Bounds>& bounds,
                     const tuning::Refinement& constants) {
  std::vector<Axis> axes = axes_of(given, bounds, std::vector<ColumnAtoms>(given.dimension));
  Estimate estimate;
  for (const Axis& axis : axes) {
    estimate.columns.push_back(axis.model.column.atoms);
    estimate.rounding.push_back(axis.model.column.step);
  }
  WeightedPoints rows = distinct_rows(given);
  estimate.atoms = take_point_atoms(rows, columns_of(axes));
  std::ranges::sort(estimate.atoms, {}, &Atom::point);
  std::vector<TransformedField> terms;
  if (rows.size() > 0) {
    // A floor still holds when its rows have gone.
    std::vector<Bounds> supports(axes.size());
    std::ranges::transform(axes, supports.begin(), [](const Axis& axis) {
      return axis.model.column.atoms.discrete ? axis.model.bounds : axis.model.support;
    });
    if (!estimate.atoms.empty()) {
      // And the rest of the line through a point atom is still mass on that line.
      std::vector<ColumnAtoms> known = estimate.columns;
      for (std::size_t j = 0; j < axes.size(); ++j) {
        known[j].values.clear();
        for (const Atom& atom : estimate.atoms) known[j].values.push_back(atom.point[j]);
        std::ranges::sort(known[j].values);
      }
      axes = axes_of(rows, supports, known);
    }
    std::vector<WeightedPoints> classes = separated_classes(rows, columns_of(axes));
    terms = classes.empty() ? fitted_terms(std::move(rows), axes, constants, estimate)
                            : terms_by_class(std::move(classes), supports, constants, estimate);
  } else {
    for (const ColumnAtoms& column : estimate.columns) estimate.bandwidth.push_back(column.width);
    estimate.edges.resize(axes.size());
  }
  set_law(estimate, std::move(terms), given.lower, given.upper, bounds);
  return estimate;
}

}  // namespace lepski::inline automatic
