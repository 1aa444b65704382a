#include "estimators/automatic/stack.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/threads.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/latent_copula.hpp"
#include "estimators/automatic/shapes/periodic_cuts.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "sample/gaps.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"
#include "sample/weighted_points.hpp"

namespace lepski::inline automatic {

Stack::Stack(const WeightedPoints& rows, std::span<const Axis> axes,
             const tuning::Refinement& constants)
    : rows_(&rows), axes_(axes), constants_(&constants) {}

Scales Stack::scales_for(AxisScale frame, bool wraps) const {
  Scales scales;
  for (const Axis& axis : axes_) scales.push_back(axis.scale_for(frame, wraps));
  return scales;
}

const Dequantised& Stack::scored() {
  if (scored_) return *scored_;
  const bool few = axes_.size() <= max_lattice_dimension;
  const std::size_t most = few ? tuning::most_scored_rows : tuning::most_forest_rows;
  // A lattice's optimism is that of the very draws that it was fitted to.
  if (drawn_ && drawn_->rows.size() <= most && drawn_->rows.cell.empty())
    return scored_.emplace(*drawn_);
  scored_ = dequantised(*rows_, columns_of(axes_), most, true);
  if (!few && !has_gaps(rows_->points)) draw_atoms_jointly(*scored_, axes_);
  return *scored_;
}

void Stack::set_noise(const Sample& sample) {
  Dequantised& all = scored_.emplace();
  for (const auto& [data, noise] : sample.groups) {
    const std::size_t budget = 1 + tuning::most_forest_rows * data.size() / rows_->size();
    const Dequantised drawn = dequantised(data, columns_of(axes_), budget, true);
    std::vector<std::size_t> members(drawn.rows.size());
    std::iota(members.begin(), members.end(), all.rows.size());
    groups_.emplace_back(std::move(members), noise);
    append(all.rows, drawn.rows);
    all.in_atom.insert(all.in_atom.end(), drawn.in_atom.begin(), drawn.in_atom.end());
  }
}

LatticeFit Stack::lattice_on(const Scales& scales) const {
  std::vector<Bounds> bounds;
  std::vector<double> resolution;
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    const ColumnModel& model = axes_[j].model;
    bounds.push_back(scales[j] == AxisScale::scores
                         ? Bounds{}
                         : transformed(model.support, axes_[j].transform(scales[j])));
    resolution.push_back(scales[j] == AxisScale::own ? model.resolution() : 0.0);
  }
  LatticeFit fit =
      fit_on_lattices(placed(*drawn_, axes_, scales).rows, bounds, resolution, {}, *constants_);
  // Far scores lie in a sliver along a column's edge, where a wide floor would draw a streak.
  NormalKernels& floor = fit.estimate.density.kernels.back();
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    if (scales[j] == AxisScale::scores) floor.factor(j, j) = 1.0 / floor.scales[0];
  }
  normalise(fit.estimate.density);
  return fit;
}

std::vector<double> Stack::slopes_of(const Scales& scales) const {
  std::vector<double> slopes;
  for (std::size_t j = 0; j < axes_.size(); ++j) {
    const ColumnModel& model = axes_[j].model;
    slopes.push_back(model.column.atoms.discrete
                         ? 1.0 / model.column.atoms.width
                         : std::max(axes_[j].transform(scales[j])(model.median()).slope, 1e-100));
  }
  return slopes;
}

LatticeFit Stack::add_lattices(std::span<const AxisScale> frames, Estimate& facts) {
  const std::size_t first = candidates_.size();
  for (const AxisScale frame : frames) {
    Scales scales = scales_for(frame, true);
    if (candidates_.empty() || candidates_.back().scales != scales)
      candidates_.push_back({std::move(scales), {}});
  }
  if (candidates_.size() == first) return {};
  if (!drawn_) drawn_ = dequantised(*rows_, columns_of(axes_), tuning::most_drawn_rows, false);
  std::vector<LatticeFit> fits(candidates_.size() - first);
  parallel_for(fits.size(), 1, [&](std::size_t k, std::size_t /*end*/, int /*thread*/) {
    fits[k] = lattice_on(candidates_[first + k].scales);
  });
  if (first == 0) set_bandwidths(facts, fits[0].estimate, slopes_of(candidates_[0].scales));
  for (std::size_t k = 0; k < fits.size(); ++k) {
    scores_.emplace_back();
    optimisms_.push_back(fits[k].optimism);
    resolved_ = resolved_ && fits[k].resolved;
    prior_rows_.push_back(tuning::lattice_prior_rows);
    candidates_[first + k].latent = std::move(fits[k].estimate.density);
  }
  return std::move(fits[0]);
}

std::vector<Bounds> Stack::periods() const {
  std::vector<Bounds> bounds;
  for (const Axis& axis : axes_) {
    const bool wraps = axis.model.support.periodic && (axis.noisy || !axis.model.has_atoms());
    bounds.push_back(wraps ? axis.model.support : Bounds{});
  }
  const auto count = std::ranges::count_if(bounds, &Bounds::periodic);
  if (count == 0 || count > tuning::most_wrapped_axes || has_gaps(rows_->points)) bounds.clear();
  return bounds;
}

void Stack::add_forests() {
  const std::vector<Bounds> wrapped = periods();
  std::vector<Scales> frames;
  for (const AxisScale frame : {AxisScale::own, AxisScale::tame, AxisScale::scores}) {
    Scales& scales = frames.emplace_back(scales_for(frame, false));
    for (std::size_t j = 0; j < wrapped.size(); ++j) {
      if (wrapped[j].periodic) scales[j] = AxisScale::own;
    }
  }
  const bool small = rows_->points.size() <= tuning::small_table_values;
  ForestEffort effort{.trees = small ? tuning::small_table_trees : tuning::trees};
  if (has_gaps(rows_->points)) {
    effort = {tuning::trees_with_gaps, tuning::components_with_gaps};
  } else if (axes_.size() <= max_lattice_dimension) {
    effort.trees = tuning::trees_beside_lattices;
  } else if (groups_.empty() && rows_->size() > tuning::most_forest_rows) {
    frames = promising(frames);
    effort = {tuning::trees / frames.size(), tuning::large_table_components};
  }
  for (const Scales& scales : frames) add_forest(scales, effort);
}

std::vector<Scales> Stack::promising(std::span<const Scales> frames) const {
  Stack pilot(*rows_, axes_, *constants_);
  pilot.scored_ = dequantised(*rows_, columns_of(axes_), tuning::pilot_forest_rows, true);
  for (const Scales& scales : frames)
    pilot.add_forest(scales, {.trees = tuning::trees_beside_lattices});
  std::vector<Candidate> ranked = std::move(pilot).stacked();
  std::ranges::sort(ranked, std::greater{}, [](const Candidate& one) { return mass(one.latent); });
  if (ranked.size() == 1 || mass(ranked[1].latent) < tuning::least_second_frame)
    return {ranked[0].scales};
  return {ranked[0].scales, ranked[1].scales};
}

void Stack::add_forest(const Scales& scales, const ForestEffort& effort) {
  const auto same = [&](const Candidate& other) {
    return other.scales == scales && !other.latent.mixtures.empty();
  };
  if (std::ranges::any_of(candidates_, same)) return;
  const Placed rows = placed(scored(), axes_, scales);
  // A forest's random splits must not depend on which column came first.
  const std::vector<std::size_t> order = canonical_order(scored().rows);
  Section back{.kept = order, .fixed = {}, .values = {}};
  for (std::size_t k = 0; k < order.size(); ++k) back.kept[order[k]] = k;
  Sample sample;
  for (const auto& [members, noise] : groups_)
    sample.groups.push_back({points_at(rows.rows, members), noise});
  if (groups_.empty()) sample.groups.push_back({rows.rows, {}});
  sample = marginal_sample(sample, order);
  const std::vector<Bounds> bounds = picked(periods(), order);
  const std::vector<Bounds> cuts = with_quiet_cuts(sample, bounds);
  std::vector<ForestLevel> levels = grow_forest(sample, effort, cuts);
  for (auto& [mixture, held_out] : levels) {
    std::ranges::transform(held_out, rows.log_slopes, held_out.begin(), std::plus{});
    scores_.push_back(std::move(held_out));
    prior_rows_.push_back(tuning::forest_prior_rows / static_cast<double>(levels.size()));
    const Field field{.dimension = order.size(),
                      .patches = {},
                      .kernels = {},
                      .bounds = bounds,
                      .mixtures = {std::move(mixture)}};
    candidates_.push_back({scales, section_of(field, back)});
    normalise(candidates_.back().latent);
  }
}

std::vector<Candidate> Stack::stacked() && {
  const double size = effective_size(*rows_);
  for (std::size_t k = 0; k < optimisms_.size(); ++k) {
    scores_[k] =
        corrected_scores(candidates_[k].latent, placed(scored(), axes_, candidates_[k].scales),
                         optimisms_[k] / size);
  }
  const std::vector<double> weights = candidate_weights(scores_, scored().rows, prior_rows_);
  std::vector<Candidate> sums;
  for (std::size_t k = 0; k < candidates_.size(); ++k) {
    if (weights[k] == 0.0) continue;
    Candidate& candidate = candidates_[k];
    scale(candidate.latent, weights[k]);
    if (!sums.empty() && !sums.back().latent.mixtures.empty() &&
        sums.back().scales == candidate.scales) {
      sums.back().latent.mixtures.push_back(std::move(candidate.latent.mixtures.front()));
    } else {
      sums.push_back(std::move(candidate));
    }
  }
  return sums;
}

}  // namespace lepski::inline automatic
