// Constants of direct sums. Those called calibrated were varied under
// benchmarks/calibration/many_dimensions.py.
#pragma once

#include "select/sweep.hpp"

namespace lepski::inline field::tuning {

/// Calibrated. The majorant is the standard deviation plus this share of one row's largest term.
/// Doubling any of the three costs a few percent; halving the threshold and penalty costs a third.
inline constexpr SweepConstants direct_sweep{.threshold = 0.5, .penalty = 1.5};
inline constexpr double direct_step_share = 0.25;

/// How exactly a kernel is tabulated: where its tails are cut, as a share of its peak, and the
/// relative error of the series that undoes partial noise.
struct KernelPrecision {
  double tails = 1e-10;
  double series = 1e-7;
};

/// Every candidate shares the series' error, so selection does not feel it. Isolated rows stand
/// beside lattices that are good to 1e-4 at best, and shorter tails spare most of their pairs.
inline constexpr KernelPrecision selection_precision{.tails = 1e-6, .series = 1e-2};
inline constexpr KernelPrecision isolated_precision{.tails = 1e-5};

}  // namespace lepski::inline field::tuning
