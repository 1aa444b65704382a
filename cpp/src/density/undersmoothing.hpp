// The linear estimate behind every interval: smoothed so little that its bias is small beside its
// sampling error, which is known.
#pragma once

#include <span>
#include <vector>

#include "base/separable.hpp"
#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"
#include "rules/target.hpp"
#include "spectrum/observed.hpp"

namespace lepski {

struct Undersmoothing {
  /// `rows` has centred noise, and at most three dimensions. It starts from the global rule's
  /// bandwidth, but not far below `fitted`, which is the default rule's or empty: that rule knows
  /// heaped values from structure.
  Undersmoothing(Sample rows, std::span<const Bounds> bounds, std::span<const double> fitted);

  Sample sample;
  Target target;
  std::vector<double> bandwidth;

  /// On a lattice that is centred on zero and holds the whole deconvolution kernel M.
  Observed observed;

  /// The integral of M^2 over the number of rows: the estimate's variance per unit of density.
  double unit_variance = 0.0;

  /// By how much an estimated noise law's own error multiplies the variance of a density, and that
  /// of a probability. Both are averages over all points.
  double density_inflation = 1.0;
  double probability_inflation = 1.0;

  /// The kernel's transform at the frequencies of `observed`.
  [[nodiscard]] AxisFactors filter() const;
};

/// The default rule's bandwidth along the data's axes; empty under a named rule.
std::vector<double> default_bandwidth(const Options& options, const Estimate& estimate);

}  // namespace lepski
