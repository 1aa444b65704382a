// Confidence limits for a density on the line where rows are too sparse for any fixed kernel.
#pragma once

#include <vector>

#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline inference {

/// Poisson limits from the window that reaches a point's dozen nearest rows. Tails and valleys are
/// convex, so the window's mean density errs on the high side. With k rows of n in a length L, the
/// upper limit at z deviations is (sqrt(k + 1) + z / 2)^2 / (n L).
class SparseLimits {
 public:
  /// Windows that reach less far than `least_reach` are left to the kernel.
  SparseLimits(const Sample& sample, const Bounds& support, double least_reach);

  /// Where the window is wide enough to apply, caps the upper limit and zeroes the lower.
  void tighten(double x, double deviations, double& lower, double& upper) const;

 private:
  std::vector<double> values_, rows_;  ///< Distinct and ascending, with their effective rows.
  Bounds support_;
  double least_reach_, size_;
};

}  // namespace lepski::inline inference
