// What inference about a fit returns.
#pragma once

#include <vector>

namespace lepski {

/// One interval for each query.
struct Intervals {
  std::vector<double> lower, upper;
};

/// The rows against the fit with the noise put back on it.
struct NoiseCheck {
  /// On one axis, as shares of the rows in each bin. The outer bins also hold all beyond them.
  struct Curve {
    std::vector<double> edges, observed, expected;
    std::vector<double> error;  ///< The standard error of `observed`.
  };

  double statistic = 0.0;  ///< The largest discrepancy, in standard deviations.
  double p_value = 1.0;
  std::vector<Curve> curves;
};

}  // namespace lepski
