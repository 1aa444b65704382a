// Constants of the series estimator and of regression on a grid. Arrays are by dimension. Those
// called calibrated were varied under benchmarks/calibration/series_and_regression.py.
#pragma once

#include <array>
#include <cstddef>

#include "selection/parseval.hpp"
#include "selection/sweep.hpp"

namespace lepski::tuning {

/// Limits that keep the spectrum, and the pairs of candidates, to a few million entries.
inline constexpr std::array<std::size_t, 3> highest_term = {4096, 128, 24};
inline constexpr std::array<std::size_t, 3> most_term_counts = {256, 40, 13};
inline constexpr std::array<double, 3> term_ratio = {1.15, 1.25, 1.4};

/// The spline that stores a series then misses its highest term by 3e-7, 7e-5 and 1e-3 of it.
inline constexpr std::array<double, 3> nodes_per_term = {64, 16, 8};

/// Calibrated, for both models. Squared error is 13% lower than with the constants at 1 for series,
/// and 2% for regression. Those guard against deconvolution's heavy tails, which are absent here.
inline constexpr ParsevalConstants flat_noise_constants{.deviation = 0.5, .bernstein = 0.5};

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

}  // namespace lepski::tuning
