// Constants of the confidence intervals and of the noise check. benchmarks/coverage.py measures the
// coverage and the false alarms that they give.
#pragma once

#include <array>

namespace lepski::tuning {

/// The global rule's bandwidth shrinks by steps of this ratio, to leave its bias behind.
inline constexpr double undersmoothing_step = 0.96;

/// It stops at this share of where it began, or once the variance has grown by this factor, which
/// under normal noise comes first. By dimension.
inline constexpr std::array<double, 3> least_bandwidth_share{0.6, 0.7, 0.75};
inline constexpr std::array<double, 3> most_variance_growth{6.0, 6.0, 6.0};

/// The noise check compares bins of at least this many expected rows, and at most this many bins.
inline constexpr double least_rows_in_bin = 15.0;
inline constexpr int most_check_bins = 64;

}  // namespace lepski::tuning
