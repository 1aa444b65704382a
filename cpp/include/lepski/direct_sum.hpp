// An estimate that is evaluated by summing kernels over the rows, with no grid.
#pragma once

#include <span>
#include <vector>

#include "lepski/kernel.hpp"
#include "lepski/matrix.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"
#include "lepski/selection.hpp"

namespace lepski {

/// The Lepski-Willer rule (2.2), run afresh at each point that is asked for. Plain data.
struct LocalRule {
  /// Ascending, one list for each axis. Empty when the bandwidth is fixed.
  std::vector<std::vector<double>> candidates;
  bool isotropic = false;  ///< Candidate k takes entry k of every list; else all products count.
  Constants constants = Constants::calibrated;
  double p = 2.0;
  double majorant_scale = 1.0;
  double kernel_bound = 1.0;  ///< The printed majorant's M_infinity.
  std::vector<double> decay;  ///< The printed majorant's mu, for each axis.
};

/// The derivative `order` of sum_i weights[i] M_h(Z_i - x) / total_weight. Plain data.
struct DirectSum {
  Sample sample;
  /// May exceed the sample's, when a grid holds the other rows. Kernels then end at 1e-5 of their
  /// peak, which is below that grid's error.
  double total_weight = 1.0;
  Kernel kernel;
  std::vector<double> bandwidth;
  std::vector<int> order;  ///< One for each of the data's axes, or empty for the density itself.
  /// Row j is the unit vector that bandwidth j acts along; empty for the data's own axes.
  Matrix rotation;
  /// One for each axis, or empty. The sum is zero outside, and what fell there is folded back:
  /// reflected at a limit, or wrapped on a periodic axis. A rotated sum is cut but not folded.
  std::vector<Bounds> bounds;
  LocalRule local;  ///< Overrides `bandwidth` when it has candidates.

  /// Values at row-major points.
  [[nodiscard]] std::vector<double> values(std::span<const double> points) const;

  /// The bandwidth vector used at each point, row-major.
  [[nodiscard]] std::vector<double> bandwidths_at(std::span<const double> points) const;

  /// The local rule's table at one point; empty when the bandwidth is fixed.
  [[nodiscard]] Selection selection_at(std::span<const double> point) const;
};

}  // namespace lepski
