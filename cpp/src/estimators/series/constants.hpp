// Constants of the series estimator. Arrays are by dimension. Those
// called calibrated were varied under benchmarks/calibration/series_and_regression.py.
#pragma once

#include <array>
#include <cstddef>

#include "select/parseval.hpp"

namespace lepski::inline series::tuning {

/// Limits that keep the spectrum, and the pairs of candidates, to a few million entries.
inline constexpr std::array<std::size_t, 3> highest_term = {4096, 128, 24};
inline constexpr std::array<std::size_t, 3> most_term_counts = {256, 40, 13};
inline constexpr std::array<double, 3> term_ratio = {1.15, 1.25, 1.4};

/// The spline that stores a series then misses its highest term by 3e-7, 7e-5 and 1e-3 of it.
inline constexpr std::array<double, 3> nodes_per_term = {64, 16, 8};

/// Calibrated, for both models. Squared error is 13% lower than with the constants at 1 for series,
/// and 2% for regression. Those guard against deconvolution's heavy tails, which are absent here.
inline constexpr ParsevalConstants flat_noise_constants{.deviation = 0.5, .bernstein = 0.5};

}  // namespace lepski::inline series::tuning
