// Constants of regression on a grid. Arrays are by dimension. Those called calibrated were varied
// under benchmarks/calibration/series_and_regression.py.
#pragma once

#include <array>

#include "select/sweep.hpp"

namespace lepski::inline regression::tuning {

/// Calibrated. The kernel exp(-|t|^3) rings less at edges than a flatter one, and has 6% (global)
/// to 20% (pointwise) less squared error than the Gaussian kernel.
inline constexpr double regression_power = 3.0;

/// Calibrated. The majorant is the standard deviation times sqrt(1 + growth ln(V_widest / V_h)).
/// The error is flat along the ridge where a lower threshold offsets a higher growth.
inline constexpr SweepConstants regression_sweep{.threshold = 0.9, .penalty = 0.2};
inline constexpr double regression_growth = 0.3;

/// Steps of the default lattices, and the pointwise rule's widest standard deviation in cells. They
/// hold the family to some dozens of estimates.
inline constexpr std::array<double, 3> global_bandwidth_ratio = {1.1, 1.25, 1.5};
inline constexpr std::array<double, 3> local_bandwidth_ratio = {1.25, 1.6, 2.0};
inline constexpr std::array<double, 3> widest_local_kernel = {1e9, 16, 6};

}  // namespace lepski::inline regression::tuning
