// Constants for what surrounds the lattice fit under noise. Each is set by the argument beside it.
#pragma once

#include <array>
#include <cstddef>

namespace lepski::inline automatic::tuning {

/// Noise this many times the signal's spread leaves a row a three-hundredth of a clean row's
/// information about the variance, and less about any finer detail.
inline constexpr double swamping_ratio = 4.0;

/// Two transforms differ when their squared distance is this many variances. The comparisons
/// overlap heavily, so chance passes in well under one sample of a hundred.
inline constexpr double transform_threshold = 12.0;

/// A group's law has its rows' mean variance, which moves its transform D by up to the first, plus
/// the second times |D| ln^2 |D|. By Taylor's formula that is half the squared relative spread of
/// the variances. Without it, a million rows of one law seem to have several.
inline constexpr double transform_allowance = 0.005;
inline constexpr double spread_allowance = 0.15;

/// Every group lies within a radius of a stratum's centre, in log error bars, which is also the
/// deviation of the tapers. Strata that are fitted have this times n^(-1/4), as the groups do, and
/// are at most so many in each dimension. Strata that are only shrunk have the wider radius.
inline constexpr double fitted_radius = 1.5;
inline constexpr std::array<std::size_t, 3> most_strata = {12, 6, 4};
inline constexpr double shrunk_radius = 0.4;

/// Rows that vary less than this times their noise would shrink into a spike.
inline constexpr double shrunk_variance_ratio = 1.4;

/// The rows to a fitted stratum, by dimension. Smaller fits are each smoothed more, and the sum
/// keeps that bias.
inline constexpr std::array<double, 3> stratum_rows = {150.0, 500.0, 1500.0};

/// Past this false skewness a stratum's fit grows spikes. If such strata hold the second share
/// of the rows, the rows are shrunk instead.
inline constexpr double most_false_skewness = 0.25;
inline constexpr double most_skewed_share = 0.25;

/// A fold within this many widths of the noise from the rows would itself make that skewness.
inline constexpr double least_fold_distance = 1.5;

/// The rows are shrunk also where that leaves a misfit under this many variances, since a sum of
/// strata is ragged. Over nine laws and five kinds of bar, it lowers the squared error by 31% in
/// one column and 16% in two. From 4 to 13 the gain is within 3% of that.
inline constexpr double shrinking_misfit = 9.0;

/// A bar this many times finer than its stratum's is not like it. If the stratum's would overstate
/// the spread of this share of all rows, they are shrunk too. Fitted, lognormal pairs with bars of
/// 5% are up to 0.4 off in their distribution function.
inline constexpr double like_noise_ratio = 2.5;
inline constexpr double most_overstated_share = 0.03;

/// X is taken to supply at least this share of a stratum's variance.
inline constexpr double least_signal_share = 0.02;

/// A stratum or a level with fewer rows has no shape of its own.
inline constexpr double least_stratum_rows = 10.0;

/// An exact column is fitted level by level only if it has this many rows for each. With fewer, a
/// joint fit gains more from the neighbouring levels than it loses by blurring them.
inline constexpr double rows_per_level = 25.0;
inline constexpr std::size_t most_levels = 32;

/// The noise explains all the spread while Cochran's Q is within this many standard errors above
/// its mean. That holds for three in four samples of one common value.
inline constexpr double homogeneity_score = 0.5;

/// The log-likelihood that a rougher law must gain over a smoother one, beside a point mass.
inline constexpr double roughness_cost = 5.0;

/// A point mass that nobody declared needs this gain in log-likelihood, and this share of the rows.
inline constexpr double found_atom_cost = 5.0;
inline constexpr double least_found_share = 0.05;

/// A law with this share within two widths of the noise from a bound is finer than the noise, and
/// an atom there must beat narrower curves. An exponential law has it if its mean is 1.4 widths.
inline constexpr double fine_law_share = 0.75;

/// The spline of the log-levels is fitted with so many roughnesses, each twice the last. The least
/// is the deviation of the change in its slope or curvature over one deviation of the log-levels.
/// Each doubling costs this log-evidence.
inline constexpr int spline_penalties = 12;
inline constexpr double least_spline_roughness = 0.1;
inline constexpr double spline_roughness_cost = 1.0;

/// Subjects are worth at most so many for each reading: the first without zeros, the second if
/// nearly all are zeros. On fifteen simulated designs, twice the second gave Poisson counts a false
/// shoulder.
inline constexpr double trusted_amounts = 5000.0;
inline constexpr double trusted_zeros = 100.0;

/// Any level gives any bin of means this chance, so that a wild reading bends nothing.
inline constexpr double stray_chance = 1e-7;

/// The law of the levels is handed on as so many quantiles, which a clean fit then follows.
inline constexpr std::size_t level_quantiles = 4096;

}  // namespace lepski::inline automatic::tuning
