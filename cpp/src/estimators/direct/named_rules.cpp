// The calibrated named rules past three dimensions, and the dispatch to the default there.
#include "estimators/direct/named_rules.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/messages.hpp"
#include "estimators/automatic/automatic.hpp"
#include "estimators/direct/constants.hpp"
#include "estimators/direct/finish.hpp"
#include "estimators/direct/global_rule.hpp"
#include "estimators/rules/engine.hpp"
#include "estimators/rules/notices.hpp"
#include "field/direct/summation.hpp"
#include "sample/marginal.hpp"
#include "sample/scaling.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"
#include "select/smoothness.hpp"

namespace lepski::inline direct {
namespace {

double geometric_mean(std::span<const double> values) {
  double sum = 0.0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

// Correlated normal noise is independent along its own principal axes, so the kernel turns to them.
Matrix noise_frame(const Sample& sample) {
  const Noise& noise = sample.groups.front().noise;
  if (noise.none() || !noise.is_normal()) return {};
  const Matrix covariance = noise.law_covariance(sample.dimension());
  for (std::size_t i = 0; i < covariance.size; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (covariance(i, j) != 0) return symmetric_eigensystem(covariance).vectors;
    }
  }
  return {};
}

// Each axis's own one-dimensional choice says how rough it is beside the others. It is held near
// the axis's scale, which is 1, because ties and spikes in a marginal need not be in the joint law.
std::vector<double> marginal_proportions(const DirectSum& sum) {
  const std::size_t dimension = sum.sample.dimension();
  Options options;
  options.kernel = sum.kernel;
  std::vector<double> chosen;
  for (std::size_t j = 0; j < dimension; ++j) {
    std::vector<double> axis(dimension);
    axis[j] = 1.0;
    if (!sum.bounds.empty()) options.bounds = {sum.bounds[j]};
    const Sample marginal = mapped(sum.sample, axis);
    const bool constant = moments(pooled(marginal)).covariance(0, 0) == 0;
    chosen.push_back(constant ? 1.0 : global_bandwidth(marginal, options).front());
  }
  std::vector<double> sorted = chosen;
  std::ranges::sort(sorted);
  const double typical = sorted[dimension / 2];
  for (double& bandwidth : chosen) {
    bandwidth =
        std::clamp(bandwidth / typical, 1 / tuning::most_anisotropy, tuning::most_anisotropy);
  }
  return chosen;
}

Candidates default_candidates(const DirectSum& standard, std::span<const double> scales,
                              bool isotropic) {
  std::vector<double> top(scales.size());
  std::ranges::transform(scales, top.begin(), [](double scale) { return 1 / scale; });
  if (!isotropic) top = marginal_proportions(standard);
  const double factor =
      tuning::widest_direct_kernel / gaussian_equivalent(standard.kernel) / geometric_mean(top);
  for (double& bandwidth : top) bandwidth *= factor;
  return geometric_diagonal(top, tuning::grid_ratio, 1 - tuning::grid_levels, 0);
}

// A lattice too large to search whole is searched from its smallest corner to its largest.
Candidates given_candidates(const Options& options) {
  Candidates given = sorted_candidates(options.candidates, options.isotropic);
  if (given.count() <= tuning::most_direct_candidates) return given;
  const std::size_t count = std::min(given.most_levels(), tuning::most_direct_candidates);
  Candidates diagonal{{}, true};
  for (const std::vector<double>& axis : given.axes) {
    std::vector<double>& kept = diagonal.axes.emplace_back();
    for (std::size_t k = 0; k < count; ++k) {
      kept.push_back(axis[(k * (axis.size() - 1) + (count - 1) / 2) / (count - 1)]);
    }
  }
  return diagonal;
}

// How the best bandwidth shrinks from `used` rows to `all`, for a density with two derivatives
// under the Gaussian kernel, and with six under the others.
double extrapolation(const DirectSum& sum, double used, double all) {
  const double smoothness = sum.kernel == Kernel::gaussian() ? 2 : 6;
  const int order = std::reduce(sum.order.begin(), sum.order.end());
  const auto dimension = static_cast<double>(sum.sample.dimension());
  return std::pow(used / all, 1 / (dimension + 2 * (smoothness + order)));
}

/// Selects on a subsample, turned to the kernel's frame and put in units of its own scales.
/// `whole` holds all the rows. It gives a scale to an axis on which the subsample has none.
Selection select_globally(const DirectSum& sum, const Sample& whole, const Options& options) {
  const bool plain =
      sum.kernel == Kernel::gaussian() && !has_noise(sum.sample) && sum.order.empty();
  const Noise& noise = sum.sample.groups.front().noise;
  const bool series = !noise.none() && noise.alpha < 1;
  Sample sample = thinned(sum.sample, plain    ? tuning::gaussian_rows
                                      : series ? tuning::series_rows
                                               : tuning::tabulated_rows);
  if (sum.rotation.size > 0) sample = mapped(std::move(sample), sum.rotation.values);
  std::vector<double> scales = robust_scales(sample);
  for (std::size_t j = 0; j < scales.size(); ++j) {
    if (range_of(sample, j).width() == 0) scales[j] = 0.25 * range_of(whole, j).width();
  }
  // Rows can lie closer together than their noise, but no bandwidth far below it is usable.
  if (sample.groups.size() == 1) {
    std::ranges::transform(scales, noise_width(sample), scales.begin(), std::ranges::max);
  }
  DirectSum standard = sum_over(in_units(std::move(sample), scales), sum.kernel);
  standard.order = sum.order;
  if (sum.rotation.size == 0) standard.bounds = in_units(sum.bounds, scales);

  const bool given = !options.candidates.empty();
  const double shrink =
      extrapolation(sum, effective_size(standard.sample), effective_size(sum.sample));
  const Candidates wanted =
      given ? given_candidates(options) : default_candidates(standard, scales, options.isotropic);
  Candidates candidates = wanted;
  for (std::size_t j = 0; given && j < scales.size(); ++j) {
    for (double& bandwidth : candidates.axes[j]) bandwidth /= scales[j] * shrink;
  }
  Selection selection = select_by_replicas(standard, candidates, options.p,
                                           options.family.value_or(Family::join), !given);
  for (std::size_t i = 0; i < selection.candidates.size(); ++i) {
    selection.candidates[i] *= scales[i % scales.size()] * shrink;
  }
  if (given) selection.candidates = wanted.table();
  return selection;
}

/// Selects on one half as if it had no noise, and leaves the other half in `sum`.
Selection select_by_plugin(DirectSum& sum, const Options& options) {
  auto [first, second] = split_in_half(sum.sample);
  DirectSum observed = sum_over(shuffled({{{pooled(first), {}}}}), sum.kernel);
  observed.rotation = sum.rotation;
  if (!has_noise(sum.sample)) observed.bounds = sum.bounds;
  Selection selection = select_globally(observed, sum.sample, options);
  sum.total_weight = total_weight(second);
  sum.sample = std::move(second);
  return selection;
}

// Refuses a bandwidth at which undoing the noise multiplies the kernel's peak by more than `limit`.
void require_wide_enough(const DirectSum& sum, std::span<const double> bandwidth, double limit,
                         const char* name) {
  DirectSum few = sum_over(thinned(sum.sample, tuning::series_rows), sum.kernel);
  few.rotation = sum.rotation;
  const DirectSum clean = sum_over({{{pooled(few.sample), {}}}}, sum.kernel);
  const double gain = Summation(few, 0).smoother(bandwidth).largest_step /
                      Summation(clean, 0).smoother(bandwidth).largest_step;
  if (!(gain < limit)) {
    refuse(name, " as small as ", std::ranges::min(bandwidth),
           " would amplify the sampling error more than ", limit,
           " times under this noise. Use larger ones, or leave the choice to the rule");
  }
}

// A fixed bandwidth must leave some digits. A candidate need only keep its squares finite.
void check_against_noise(const DirectSum& sum, const Options& options) {
  if (!has_noise(sum.sample)) return;
  if (!options.bandwidth.empty()) {
    require_wide_enough(sum, options.bandwidth, 1e12, "a bandwidth");
  } else if (!options.candidates.empty()) {
    require_wide_enough(sum, given_candidates(options).finest(), 1e100, "candidates");
  }
}

void add_grid_end_notice(Estimate& estimate, const Options& options) {
  if (options.candidates.empty()) return;
  if (auto notice = end_of_given_grid(given_candidates(options), estimate.selection.chosen)) {
    estimate.notices.push_back(std::move(*notice));
  }
}

LocalRule local_rule(std::span<const double> global, const Options& options) {
  std::vector<double> top(global.begin(), global.end());
  for (double& bandwidth : top) bandwidth *= tuning::local_grid_top;
  const Candidates candidates =
      options.candidates.empty()
          ? geometric_diagonal(top, tuning::local_grid_ratio, 1 - tuning::local_grid_levels, 0)
          : given_candidates(options);
  LocalRule rule;
  rule.candidates = candidates.axes;
  rule.isotropic = candidates.isotropic;
  rule.p = options.p;
  return rule;
}

}  // namespace

Estimate estimate_directly(const Sample& sample, const Options& options,
                           std::span<const int> order) {
  const bool derivative = std::ranges::any_of(order, [](int times) { return times > 0; });
  const bool automatic =
      options.rule == Rule::automatic && options.bandwidth.empty() && options.candidates.empty();
  if (automatic && !derivative) return refine(sample, options, {}, {});

  const Kernel kernel = options.kernel.value_or(has_noise(sample) ? Kernel{} : Kernel::gaussian());
  require_smooth_kernel(kernel, sample, order);
  DirectSum sum = sum_over(shuffled(sample), kernel, options.bandwidth);
  if (derivative) sum.order.assign(order.begin(), order.end());
  sum.bounds = options.bounds;
  sum.rotation = noise_frame(sample);
  check_against_noise(sum, options);

  Estimate estimate;
  if (options.bandwidth.empty()) {
    estimate.selection = options.rule == Rule::plugin ? select_by_plugin(sum, options)
                                                      : select_globally(sum, sample, options);
    sum.bandwidth = chosen_bandwidth(estimate.selection);
    if (options.rule == Rule::plugin) check_plugin_noise(sample, options.p, estimate.notices);
    if (options.rule != Rule::pointwise) add_grid_end_notice(estimate, options);
    if (options.rule == Rule::pointwise) sum.local = local_rule(sum.bandwidth, options);
  }
  return finish_direct_estimate(std::move(estimate), std::move(sum));
}

}  // namespace lepski::inline direct
