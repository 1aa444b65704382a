#include "inference/undersmoothing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "estimators/rules/engine.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "grid/layout.hpp"
#include "inference/constants.hpp"
#include "sample/rounding.hpp"
#include "sample/statistics.hpp"
#include "select/candidates.hpp"

namespace lepski::inline inference {
namespace {

// By dimension: the Nyquist frequency over the end of the filter, and the most nodes along an axis.
constexpr std::array<double, max_lattice_dimension> oversampling{4.0, 3.0, 2.0};
constexpr std::array<double, max_lattice_dimension> most_nodes{4096, 256, 64};

/// The default fit can resolve more than a linear estimate can divide out of the noise.
void lift_above_noise(std::vector<double>& bandwidths, const Sample& sample, const Target& target,
                      std::size_t axis) {
  const auto swamped = [&](double h) { return swamped_by_noise(sample, target, axis, h); };
  double widest = bandwidths.back();
  for (int step = 0; step < 256 && swamped(widest); ++step) widest *= 1.1;
  std::erase_if(bandwidths, swamped);
  if (bandwidths.empty()) bandwidths = {widest};
}

std::vector<double> starting_bandwidth(const Sample& sample, std::span<const Bounds> bounds,
                                       BandwidthLists candidates) {
  std::vector<double> only;
  for (const std::vector<double>& axis : candidates)
    only.insert(only.end(), axis.begin(), axis.end());
  if (only.size() == sample.dimension()) return only;
  Options options;
  options.bounds.assign(bounds.begin(), bounds.end());
  // A full search in three dimensions could pass the limit on the size of a family.
  options.isotropic = candidates.size() == max_lattice_dimension;
  if (options.isotropic) {
    const auto levels = std::ssize(std::ranges::min(candidates, {}, &std::vector<double>::size));
    for (std::vector<double>& axis : candidates) axis.erase(axis.begin(), axis.end() - levels);
  }
  options.candidates = std::move(candidates);
  return global_bandwidth(sample, options);
}

Lattice kernel_lattice(const Sample& sample, const Target& target,
                       std::span<const double> bandwidth, double shrinkage) {
  const std::size_t dimension = target.dimension;
  const Coordinates margins = margins_for(sample, target, bandwidth);
  const Box box = box_of(sample);
  Lattice lattice{.dimension = dimension};
  for (std::size_t j = 0; j < dimension; ++j) {
    const double end = passband(sample, target, j, bandwidth[j]).end / shrinkage;
    const double cell = std::numbers::pi / (oversampling[dimension - 1] * end);
    // On the line there is room for the slow tails that Cauchy or partial noise gives M.
    const double reach = margins[j] + (dimension == 1 ? box.upper[j] - box.lower[j] : 0.0);
    lattice.shape[j] = fast_length(
        static_cast<std::size_t>(std::min(most_nodes[dimension - 1], 2.0 * reach / cell + 16.0)));
    lattice.steps[j][j] = cell;
    lattice.origin[j] = -0.5 * static_cast<double>(lattice.shape[j]) * cell;
  }
  return lattice;
}

/// The integral of the estimate's square: the mean of the density over its own law.
double typical_density(const Observed& observed, const AxisFactors& filter) {
  return filtered_energy(observed.lattice, power_of(deconvolved(observed)), filter);
}

/// The variance with the noise law's own error, over that without.
double inflation(const Observed& observed, const AxisFactors& filter) {
  if (observed.transfer_variance.empty()) return 1.0;
  std::vector<double> own(observed.spectrum.size());
  std::vector<double> added(own.size());
  for (std::size_t i = 1; i < own.size(); ++i) {
    const double gain = 1.0 / transfer_power(observed, i);
    const double power = std::min(std::norm(observed.spectrum[i]), 1.0);
    own[i] = gain * (1.0 - power);
    added[i] = gain * observed.size * std::min(1.0, power * gain) * observed.transfer_variance[i];
  }
  return 1.0 + filtered_energy(observed.lattice, added, filter) /
                   filtered_energy(observed.lattice, own, filter);
}

/// The filter times the size of the transform of a half-line on each axis.
AxisFactors integrated(AxisFactors filter, const Lattice& lattice) {
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const std::vector<double> frequencies = axis_frequencies(lattice, j);
    for (std::size_t k = 0; k < frequencies.size(); ++k)
      filter[j][k] /= std::hypot(frequencies[k], frequencies[1]);
  }
  return filter;
}

}  // namespace

Undersmoothing::Undersmoothing(Sample rows, std::span<const Bounds> bounds,
                               BandwidthLists candidates)
    : sample(std::move(rows)), target(sample.dimension(), Kernel{}, bounds) {
  for (std::size_t j = 0; j < candidates.size(); ++j) {
    lift_above_noise(candidates[j], sample, target, j);
  }
  bandwidth = starting_bandwidth(sample, bounds, std::move(candidates));
  const std::vector<double> resolution = find_rounding(sample).resolution;

  observed = observe(sample, kernel_lattice(sample, target, bandwidth,
                                            tuning::least_bandwidth_share[target.dimension - 1]));
  const std::vector<double> gain = variance_gain(observed);
  double energy = filtered_energy(observed.lattice, gain, filter());
  const double most_energy = energy * tuning::most_variance_growth;
  const double least_energy = tuning::least_relative_variance[target.dimension - 1] *
                              std::pow(observed.size, tuning::least_variance_exponent) *
                              typical_density(observed, filter());
  for (int steps = 1;; ++steps) {
    const double share = std::pow(tuning::undersmoothing_step, steps);
    if (share < tuning::least_bandwidth_share[target.dimension - 1]) break;
    std::vector<double> before = bandwidth;
    for (std::size_t j = 0; j < bandwidth.size(); ++j) {
      // The filter must end before the first harmonic of any rounding.
      const double finest = target.pass_frequency * resolution[j] / (1.5 * std::numbers::pi);
      if (bandwidth[j] > finest) bandwidth[j] *= tuning::undersmoothing_step;
    }
    const double next = filtered_energy(observed.lattice, gain, filter());
    const bool wanted =
        share >= tuning::usual_bandwidth_share[target.dimension - 1] && next <= most_energy;
    if (!(wanted || next <= least_energy)) {
      bandwidth = std::move(before);
      break;
    }
    energy = next;
  }
  unit_variance = energy / observed.size;
  density_inflation = inflation(observed, filter());
  probability_inflation = inflation(observed, integrated(filter(), observed.lattice));
}

BandwidthLists starting_bandwidths(const Options& options, const Estimate& estimate,
                                   std::span<const double> bandwidth) {
  if (options.rule != Rule::automatic) return {};
  const bool search = bandwidth.size() > 1 || estimate.selection.criterion.empty();
  const int steps = search ? tuning::start_steps : 0;
  return geometric_diagonal(bandwidth, tuning::start_ratio, -steps, 0).axes;
}

AxisFactors Undersmoothing::filter() const {
  return kernel_factors(observed.lattice, target.kernel, bandwidth);
}

}  // namespace lepski::inline inference
