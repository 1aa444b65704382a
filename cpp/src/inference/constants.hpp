// Constants of the confidence intervals and of the noise check. benchmarks/interval_coverage.py
// measures the coverage and the false alarms that they give.
#pragma once

#include <array>

namespace lepski::inline inference::tuning {

/// The start is sought so many steps of this ratio below the default fit's bandwidth.
inline constexpr int start_steps = 5;
inline constexpr double start_ratio = 1.25;

/// The global rule's bandwidth shrinks by steps of this ratio, to leave its bias behind.
inline constexpr double undersmoothing_step = 0.96;

/// It usually stops at this share of where it began (by dimension), or once the variance has grown
/// by this factor, which under normal noise comes first.
inline constexpr std::array<double, 3> usual_bandwidth_share{0.6, 0.7, 0.75};
inline constexpr double most_variance_growth = 6.0;

/// A small sample can hide a feature from the rule, which then smooths far too much. So the
/// bandwidth goes on shrinking, though not past the least share, while the variance over the
/// squared density is below least_relative_variance n^(least_variance_exponent - 1).
inline constexpr std::array<double, 3> least_relative_variance{7.0, 55.0, 350.0};
inline constexpr double least_variance_exponent = 0.15;
inline constexpr std::array<double, 3> least_bandwidth_share{0.25, 0.33, 0.4};

/// Rows count as sparse where a dozen lie farther off than this many bandwidths or noise widths.
inline constexpr double sparse_reach = 6.0;

/// The noise check compares bins of at least this many expected rows, and at most this many bins.
inline constexpr double least_rows_in_bin = 15.0;
inline constexpr int most_check_bins = 64;

}  // namespace lepski::inline inference::tuning
