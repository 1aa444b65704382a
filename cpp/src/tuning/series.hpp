// Constants of the series estimator and of regression on a grid. Arrays are by dimension.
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

inline ParsevalConstants series_constants{};
inline ParsevalConstants regression_constants{};
inline SweepConstants regression_sweep{.threshold = 0.5, .penalty = 1.0};
inline double regression_growth = 1.0;
inline constexpr double regression_power = 4.0;
inline constexpr std::array<double, 3> widest_local_kernel = {1e9, 16, 6};
inline constexpr std::array<double, 3> global_bandwidth_ratio = {1.1, 1.25, 1.5};
inline constexpr std::array<double, 3> local_bandwidth_ratio = {1.25, 1.6, 2.0};

}  // namespace lepski::tuning
