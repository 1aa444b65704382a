// The estimate on lattices, in one to three dimensions: a start and its correction, part by part.
#pragma once

#include <span>
#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "lepski/estimate.hpp"
#include "sample/rounding.hpp"

namespace lepski::inline automatic {

struct LatticeFit {
  /// Its `density` has mass 1. With a derivative's order, its `surface` is filled in instead.
  Estimate estimate;
  /// By about how much its log-likelihood of the rows exceeds that of new ones.
  double optimism = 0.0;
  double correction = 0.0;  ///< The degrees of freedom that the comparisons added to the start.
  bool resolved = true;     ///< See Plan.

  /// Whether other fits to these `rows` would gain next to nothing: the comparisons accepted the
  /// start, which has few parameters for so many.
  [[nodiscard]] bool leaves_little(double rows) const;
};

/// The noise must be centred.
LatticeFit fit_on_lattices(Sample sample, const std::vector<Bounds>& bounds,
                           const Rounding& rounding, std::span<const int> order,
                           const tuning::Refinement& constants, std::span<const double> jumps = {});

/// The same for clean rows that are known to this `resolution` on each axis, or exactly.
LatticeFit fit_on_lattices(WeightedPoints rows, const std::vector<Bounds>& bounds,
                           std::vector<double> resolution, std::span<const int> order,
                           const tuning::Refinement& constants, std::span<const double> jumps = {});

}  // namespace lepski::inline automatic
