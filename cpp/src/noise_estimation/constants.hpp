// Constants for noise that is estimated, or that differs from row to row. They are set by argument,
// as given beside each, and benchmarks/calibration/noise_knowledge.py measures what they cost
// against a fit that is told the true law.
#pragma once

#include <array>
#include <cstddef>

namespace lepski::inline noise_estimation::tuning {

/// With fewer draws the noise's variance is uncertain by more than a half.
inline constexpr std::size_t least_draws = 10;

/// An empirical transform's errors are correlated over about one unit of frequency, in units of one
/// over the law's width. Its departure from a smooth law is averaged over this half-width, which
/// grows with the frequency because transforms vary ever more slowly.
inline constexpr double window = 0.8;
inline constexpr double window_growth = 0.12;

/// A departure is kept where its energy is this + log(1 + |t|^2) times that of sampling error. The
/// ratio is roughly exponential, so chance alone passes in about one sample of ten, and then only
/// a small part of the departure is kept.
inline constexpr double departure_threshold = 2.5;

/// Another law must fit better than the normal by this much, in squared standard errors. Normal
/// noise is the commonest, and the most cautious guess at frequencies that the draws cannot show.
inline constexpr double preference_for_normal = 2.0;

/// A sample's variance is not trusted when the standard deviation exceeds this many robust widths,
/// or one draw supplies this share of it beyond what a light tail explains.
inline constexpr double heavy_tail_ratio = 3.0;
inline constexpr double heavy_tail_share = 0.08;

/// Rows share a law while the root mean square spread of their log error bars is below this times
/// n^(-1/4). A spread s changes a transform by order s^2, which then stays below sampling error.
inline constexpr double error_bar_spread = 0.5;

/// So few rows, as in a meta-analysis, get all the groups that they can use. That costs little, and
/// there the spread above would move a precision-weighted mean by a third of its standard error.
inline constexpr std::size_t most_finely_grouped_rows = 200;

/// Each group costs every later stage a transform. By dimension, the last for three or more.
inline constexpr std::array<std::size_t, 3> most_groups = {24, 32, 32};

/// Error bars below this share of the data's densest scale are alike, as no bandwidth is so fine.
/// Above the second share they are told apart less finely, as such rows count for little.
inline constexpr double smallest_error_bar = 0.005;
inline constexpr double largest_error_bar = 5.0;

/// Subjects with more readings than this share a law with those of a like count.
inline constexpr std::size_t most_exact_readings = 12;

// Readings of an amount.

/// With fewer zeros than this, the positive readings alone give the variance function.
inline constexpr double least_zero_share = 0.02;

/// At a power of 1 the chance of a positive reading is that of a Poisson event, and the amounts of
/// rare eaters are all alike. A little more lets the chance stay proportional to the level.
inline constexpr double most_chance_power = 1.5;

/// Of an amount, over its squared mean. It keeps identical portions from having no variance.
inline constexpr double least_relative_variance = 1e-4;

/// Where the middle 90% of the log-means spans more errors than this, a spline on the log scale
/// would lose more detail than the error hides.
inline constexpr double most_errors_in_range = 30.0;

/// Subjects share an error bar within this step in its log.
inline constexpr double amount_bar_step = 0.35;

/// A subject counts for at most this many times its expected variance when the bars are scaled:
/// five deviations. Otherwise four wild readings in 600 triple everyone's bar.
inline constexpr double wildest_variance = 25.0;

}  // namespace lepski::inline noise_estimation::tuning
