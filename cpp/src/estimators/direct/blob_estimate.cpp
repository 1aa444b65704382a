#include "estimators/direct/blob_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "base/median.hpp"
#include "base/random.hpp"
#include "estimators/automatic/shapes/atoms.hpp"
#include "estimators/direct/blob_path.hpp"
#include "estimators/direct/bounded_blobs.hpp"
#include "estimators/direct/constants.hpp"
#include "estimators/direct/mixture_start.hpp"
#include "field/evaluator.hpp"
#include "field/field_queries.hpp"
#include "sample/rounding.hpp"
#include "sample/scaling.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline direct {
namespace {

// Spreads each rounded value over its step, so that no component can collapse onto a tie.
void undo_rounding(Sample& sample, std::span<const double> steps) {
  Random random(3);
  for (std::size_t j = 0; j < steps.size(); ++j) {
    if (steps[j] == 0) continue;
    for (auto& [data, noise] : sample.groups) {
      for (std::size_t i = 0; i < data.size(); ++i) {
        data.points[i * data.dimension + j] += steps[j] * (random.uniform() - 0.5);
      }
    }
  }
}

/// Of mass 1, and not yet reflected at the bounds.
Estimate kernels_around(const Sample& sample, const NormalMixture& mixture,
                        std::span<const Bounds> bounds) {
  const auto members = share_rows(sample, mixture, tuning::least_kernel_share);
  const double rows_per_weight = effective_size(sample) / total_weight(sample);
  Estimate estimate;
  estimate.density.dimension = sample.dimension();
  double heaviest = 0.0;
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    if (members[k].empty()) continue;
    const Members all = merged(members[k]);
    const double rows = total_weight(all.data) * rows_per_weight;
    auto [point, bandwidth, selection] = choose_on_path(all, mixture[k], bounds, rows);
    // At full width nothing is left of the rows' own noise, so one set of kernels serves every law.
    const bool plain = is_component(point, bounds);
    for (const Members& some : plain ? std::span(&all, 1) : std::span(members[k])) {
      estimate.density.kernels.push_back(kernels_on_path(some, mixture[k], point, bounds, rows));
    }
    if (rows <= heaviest) continue;
    heaviest = rows;
    estimate.selection = std::move(selection);
    estimate.bandwidth = std::move(bandwidth);
  }
  normalise(estimate.density);
  return estimate;
}

NormalMixture single_component(const Sample& sample) {
  auto [mean, covariance] = moments(pooled(sample));
  for (std::size_t j = 0; j < mean.size(); ++j)
    covariance(j, j) += tuning::least_component_variance;
  return {{1.0, std::move(mean), std::move(covariance)}};
}

// A mixture spends components on the edges that bounds make, which reflection gives for nothing.
// So with bounds it must beat one component, on rows that neither has seen.
bool mixture_helps(const Sample& sample, std::span<const Bounds> bounds) {
  if (bounds.empty() || has_noise(sample) || effective_size(sample) < 100) return true;
  const auto [training, rest] = split_in_half(thinned(sample, tuning::gaussian_rows));
  const Sample rows = shuffled(training);
  const WeightedPoints test = pooled(thinned(shuffled(rest), tuning::scored_rows / 2));
  const auto score = [&](const NormalMixture& mixture) {
    const Field field = within_bounds(kernels_around(rows, mixture, bounds).density, bounds);
    std::vector<double> logs = Evaluator(field).log_values(test.points);
    // Undoing the rounding may have moved a row out of bounds.
    std::ranges::replace_if(logs, [](double x) { return std::isinf(x); }, 0.0);
    return std::inner_product(logs.begin(), logs.end(), test.weights.begin(), 0.0);
  };
  return score(mixture_start(rows)) > score(single_component(rows));
}

Estimate fit_in_own_units(Sample sample, std::span<const double> scales,
                          const std::vector<Bounds>& given) {
  sample = in_units(std::move(sample), scales);
  const std::vector<Bounds> bounds = in_units(given, scales);
  Estimate estimate = kernels_around(
      sample, mixture_helps(sample, bounds) ? mixture_start(sample) : single_component(sample),
      bounds);
  const auto rescale = [&](std::vector<double>& points) {
    for (std::size_t i = 0; i < points.size(); ++i) points[i] *= scales[i % scales.size()];
  };
  rescale(estimate.selection.candidates);
  rescale(estimate.bandwidth);
  for (NormalKernels& kernels : estimate.density.kernels) {
    rescale(kernels.centres);
    for (std::size_t e = 0; e < kernels.factor.values.size(); ++e) {
      kernels.factor.values[e] *= scales[e / scales.size()];
    }
  }
  return estimate;
}

// Too few rows to have a shape of their own borrow the whole sample's spread.
Estimate fit_lone_rows(const Sample& sample, const Matrix& spread) {
  Estimate estimate;
  for (std::size_t j = 0; j < spread.size; ++j)
    estimate.bandwidth.push_back(std::sqrt(spread(j, j)));
  estimate.density = gaussian_kernels(pooled(sample), estimate.bandwidth);
  return estimate;
}

/// Fits the rows near the median, and then in the same way those that were far from it.
// NOLINTNEXTLINE(misc-no-recursion): each call has at most half the rows.
Estimate fit_outwards(Sample sample, const std::vector<Bounds>& bounds, const Matrix& spread) {
  const std::size_t dimension = sample.dimension();
  const Sample few = thinned(sample, 4 * tuning::gaussian_rows);
  const WeightedPoints some = pooled(few);
  if (some.size() <= dimension) return fit_lone_rows(sample, spread);
  const std::vector<double> scales = robust_scales(few);
  const std::vector<double> centre = median_point(some.points, dimension);
  std::vector<Pick> near;
  std::vector<Pick> far;
  for (const Pick& pick : every_point(sample)) {
    const std::span<const double> point = sample.groups[pick.group].data.point(pick.index);
    double distance = 0.0;
    for (std::size_t j = 0; j < dimension; ++j) {
      distance = std::max(distance, std::abs(point[j] - centre[j]) / scales[j]);
    }
    (distance > tuning::far_distance ? far : near).push_back(pick);
  }
  if (far.empty() || far.size() > near.size() || near.size() <= dimension) {
    return fit_in_own_units(std::move(sample), scales, bounds);
  }
  const Sample outer = subset(sample, far);
  const double share = total_weight(outer) / total_weight(sample);
  Estimate estimate = fit_in_own_units(subset(sample, near), scales, bounds);
  Field more = fit_outwards(outer, bounds, spread).density;
  scale(estimate.density, 1 - share);
  scale(more, share);
  std::ranges::move(more.kernels, std::back_inserter(estimate.density.kernels));
  return estimate;
}

bool lacks_moments(const Group& group) {
  const Matrix covariance = group.noise.covariance(group.data.dimension);
  return !std::ranges::all_of(covariance.values, [](double x) { return std::isfinite(x); });
}

}  // namespace

Estimate estimate_by_kernels(const Sample& sample, const Options& options) {
  Sample rest = with_centred_noise(sample);
  std::vector<Atom> atoms = extract_atoms(rest);
  Estimate estimate;
  estimate.bandwidth.resize(sample.dimension());
  estimate.density.dimension = sample.dimension();
  if (!rest.groups.empty()) {
    const double share = total_weight(rest) / total_weight(sample);
    const std::vector<Bounds> mirrors = active_bounds(rest, options.bounds);
    rest = shuffled(std::move(rest));
    std::vector<double> steps = find_rounding(thinned(rest, 4 * tuning::gaussian_rows)).step;
    undo_rounding(rest, steps);
    estimate = fit_outwards(std::move(rest), mirrors, moments(pooled(sample)).covariance);
    estimate.rounding = std::move(steps);
    estimate.density = within_bounds(std::move(estimate.density), mirrors);
    estimate.density.bounds = options.bounds;
    normalise(estimate.density, share);
  }
  estimate.density.bounds = options.bounds;
  estimate.atoms = std::move(atoms);
  if (std::ranges::any_of(sample.groups, lacks_moments)) {
    estimate.notices.push_back(
        {"noise_tails",
         "Past three dimensions the default fit removes noise by its first two moments. This noise "
         "has none, so only its core was removed. The pdf of rule='global' removes all of it."});
  }
  return estimate;
}

}  // namespace lepski::inline direct
