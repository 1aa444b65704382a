// constants = theory: which procedure of the papers a request names, and whether a theorem covers
// it.
#include "estimators/printed/as_printed.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <utility>

#include "base/messages.hpp"
#include "estimators/direct/finish.hpp"
#include "estimators/printed/printed_global.hpp"
#include "estimators/rules/notices.hpp"
#include "field/direct/summation.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"
#include "select/printed_majorants.hpp"
#include "select/smoothness.hpp"

namespace lepski::inline printed {
namespace {

// The papers leave the kernel's order s open. This one serves smoothness below 4.
constexpr int default_order = 4;

void refuse_if(bool condition, const std::string& reason) {
  if (condition) refuse("constants='theory' ", reason);
}

void warn_if(bool condition, Estimate& estimate, const std::string& what) {
  if (condition) estimate.notices.push_back({"no_theorem", "No theorem covers " + what + "."});
}

NoiseAssumption check_request(const Sample& sample, const Options& options) {
  const std::string cure = " Use constants='calibrated'.";
  refuse_if(options.rule == Rule::automatic,
            "needs a named rule: pass rule='global', 'pointwise' or 'plugin'.");
  refuse_if(sample.groups.size() > 1, "needs one noise law for all the rows." + cure);
  const auto& [data, noise] = sample.groups.front();
  refuse_if(data.weights != data.squared_weights ||
                std::abs(total_weight(data) - static_cast<double>(data.rows)) > 0.5,
            "takes no weights, as the papers have none." + cure);
  const auto limited = [](Bounds b) { return std::isfinite(b.lower) || std::isfinite(b.upper); };
  refuse_if(std::ranges::any_of(options.bounds, limited),
            "takes no bounds, as the papers have none." + cure);
  const bool pointwise = options.rule == Rule::pointwise;
  refuse_if(options.family && *options.family != (pointwise ? Family::join : Family::convolution),
            std::string("has majorants only for family=") +
                (pointwise ? "'join'" : "'convolution'") + " under this rule." + cure);
  if (noise.none()) {
    NoiseAssumption clean;
    clean.mu.resize(data.dimension);
    return clean;
  }
  refuse_if(options.rule == Rule::global,
            "has no global rule under noise. The paper's route there is rule='plugin'.");
  NoiseAssumption assumption = noise.assumption(data.dimension);
  refuse_if(!assumption.failure.empty(), "needs noise that meets the papers' assumption, but " +
                                             assumption.failure + "." + cure);
  return assumption;
}

// The cases of Lepski (2016), Theorems 5 to 7 and Assertion 1.
void check_plugin_coverage(Estimate& estimate, const DirectSum& sum, const Options& options) {
  if (has_noise(sum.sample)) {
    check_plugin_noise(sum.sample, options.p, estimate.notices);
    warn_if(sum.kernel.base != KernelBase::flat_top, estimate,
            "the plug-in rule under noise with a kernel other than the flat-top one");
    warn_if(!sum.order.empty(), estimate, "derivatives under noise");
  } else if (!sum.order.empty()) {
    const auto [least, most] = std::ranges::minmax(sum.order);
    warn_if(least != most && !options.isotropic, estimate,
            "derivatives of unequal orders on the anisotropic grid; isotropic=True is covered");
    const bool finite_order = sum.kernel.base != KernelBase::flat_top;
    warn_if(finite_order && std::reduce(sum.order.begin(), sum.order.end()) >= sum.kernel.order,
            estimate, "a derivative whose order is not below the kernel's");
  }
}

Estimate global_or_plugin(const Sample& sample, const Options& options,
                          std::span<const int> order) {
  const Kernel kernel = options.kernel.value_or(
      has_noise(sample) ? Kernel::flat_top() : Kernel::gaussian(default_order));
  require_smooth_kernel(kernel, sample, order);
  DirectSum sum = sum_over(sample, kernel, options.bandwidth);
  sum.order.assign(order.begin(), order.end());
  Estimate estimate;
  if (options.bandwidth.empty()) {
    // The papers reach derivatives only by plug-in.
    if (options.rule == Rule::plugin || !order.empty()) {
      auto [first, second] = split_in_half(sample);
      estimate = select_as_printed(pooled(first), kernel, options);
      sum.total_weight = total_weight(second);
      sum.sample = std::move(second);
      check_plugin_coverage(estimate, sum, options);
    } else {
      estimate = select_as_printed(pooled(sample), kernel, options);
    }
    sum.bandwidth = chosen_bandwidth(estimate.selection);
  }
  return finish_direct_estimate(std::move(estimate), std::move(sum));
}

// h_j = e^k, from the best bandwidth for smoothness 1/2 up to the range of the data.
std::vector<std::vector<double>> exponential_lattice(const WeightedPoints& data, bool isotropic) {
  const double log_rows = std::log(static_cast<double>(data.rows));
  const int lowest =
      -static_cast<int>(std::ceil(log_rows / static_cast<double>(data.dimension + 1)));
  std::vector<double> ranges(data.dimension);
  std::ranges::transform(data.upper, data.lower, ranges.begin(), std::minus());
  std::vector<std::vector<double>> axes;
  for (const double own : ranges) {
    const double range = std::max(1.0, isotropic ? std::ranges::max(ranges) : own);
    const auto highest = static_cast<int>(std::ceil(std::log(range)));
    axes.push_back(geometric_grid(1.0, std::numbers::e, lowest, highest));
  }
  return axes;
}

// The rule runs only when it is asked for a value, so some rows are tried now. Their median choice
// is reported as the bandwidth, and the table at their mean as the selection.
void try_on_rows(Estimate& estimate, DirectSum& sum) {
  const WeightedPoints rows = pooled(thinned(shuffled(with_centred_noise(sum.sample)), 15));
  const std::vector<double> chosen = sum.bandwidths_at(rows.points);
  bool at_end = false;
  for (std::size_t j = 0; j < rows.dimension; ++j) {
    std::vector<double> axis(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) axis[i] = chosen[i * rows.dimension + j];
    std::ranges::sort(axis);
    const double median = sum.bandwidth.emplace_back(axis[axis.size() / 2]);
    at_end = at_end || median == sum.local.candidates[j].front() ||
             median == sum.local.candidates[j].back();
  }
  estimate.selection = sum.selection_at(moments(rows).mean);
  if (at_end) {
    estimate.notices.push_back(
        {"grid_end",
         "At most of the rows tried, the printed rule chose a bandwidth at the end of its lattice. "
         "Its majorants are far above the stochastic error, and assume data of unit scale. "
         "constants='calibrated' has neither limit."});
  }
}

Estimate pointwise(const Sample& sample, const Options& options,
                   const NoiseAssumption& assumption) {
  const auto& [data, noise] = sample.groups.front();
  // Each box adds a power to the transform's decay; six are spare once the noise is undone.
  const int boxes = std::min(16, 6 + static_cast<int>(std::ceil(std::ranges::max(assumption.mu))));
  const Kernel kernel = options.kernel.value_or(Kernel::boxes(boxes, default_order));
  require_smooth_kernel(kernel, sample, {});
  DirectSum sum = sum_over(sample, kernel, options.bandwidth);
  Estimate estimate;
  if (options.bandwidth.empty()) {
    const auto axes = options.candidates.empty() ? exponential_lattice(data, options.isotropic)
                                                 : options.candidates;
    sum.local = {checked_candidates(axes, options.isotropic).axes,
                 options.isotropic,
                 Constants::theory,
                 options.p,
                 options.majorant_scale,
                 kernel_bound(kernel, assumption, noise.none() ? 0.0 : noise.alpha),
                 assumption.mu};
    try_on_rows(estimate, sum);
    const auto on_lattice = [](double h) {
      return std::abs(std::remainder(std::log(h), 1.0)) < 1e-9;
    };
    warn_if(!std::ranges::all_of(axes,
                                 [&](auto& axis) { return std::ranges::all_of(axis, on_lattice); }),
            estimate, "candidates that are not whole powers of e");
    warn_if(kernel.base < KernelBase::boxes || kernel.base == KernelBase::flat_top, estimate,
            "the rate of the pointwise rule with a kernel of unbounded support");
  }
  return finish_direct_estimate(std::move(estimate), std::move(sum));
}

}  // namespace

Estimate estimate_as_printed(const Sample& sample, const Options& options,
                             std::span<const int> order) {
  const NoiseAssumption assumption = check_request(sample, options);
  if (std::ranges::all_of(order, [](int times) { return times == 0; })) order = {};
  Estimate estimate = options.rule == Rule::pointwise && order.empty()
                          ? pointwise(sample, options, assumption)
                          : global_or_plugin(sample, options, order);
  const bool selected = options.bandwidth.empty();
  warn_if(selected && options.p == 1, estimate, "consistency at p = 1, where no estimator has it");
  return estimate;
}

}  // namespace lepski::inline printed
