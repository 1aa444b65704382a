// Undersmoothing (Hall 1992), behind every interval: a linear estimate whose bandwidth is shrunk
// until its bias is small beside its standard error, sqrt(p_Z(x) ||M_h||_2^2 / n).
#pragma once

#include <span>
#include <vector>

#include "base/separable.hpp"
#include "grid/observed.hpp"
#include "grid/target.hpp"
#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline inference {

/// One list of bandwidths for each axis, or empty.
using BandwidthLists = std::vector<std::vector<double>>;

struct Undersmoothing {
  /// `rows` has centred noise, and at most three dimensions. The global rule chooses where to start
  /// among `candidates`, or among all bandwidths if there are none.
  Undersmoothing(Sample rows, std::span<const Bounds> bounds, BandwidthLists candidates);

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

/// The default rule has made the same comparisons already, and knows heaped values from structure,
/// so on the line its `bandwidth` is the start. A marginal's, or that of several axes, can be too
/// wide, and the start is sought below it.
BandwidthLists starting_bandwidths(const Options& options, const Estimate& estimate,
                                   std::span<const double> bandwidth);

}  // namespace lepski::inline inference
