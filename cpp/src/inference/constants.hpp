// Constants of the confidence intervals and of the noise check. benchmarks/interval_coverage.py
// measures the coverage, the widths and the false alarms that they give. Arrays are by dimension.
#pragma once

#include <array>
#include <cstddef>

namespace lepski::inline inference::tuning {

// The lattice. These are set by cost: a model takes about 1, 5 and 40 ms.

inline constexpr std::array<std::size_t, 3> cells{1024, 128, 48};

/// The cells span the fit's quantiles out to this normal score, of which this many are taken.
inline constexpr std::array<double, 3> farthest_score{5.0, 4.0, 3.5};
inline constexpr int quantile_knots = 512;

/// A stretch with a share p of the mass gets this times p of the cells, if that is more than its
/// due. A normal law's centre is due 0.7, so only poles and heavy tails are touched.
inline constexpr double least_cells_per_mass = 0.4;

/// A noisy column's gap between quantiles is shortened once it is this many times the usual one,
/// unless it holds enough rows for the noise to show there.
inline constexpr double longest_gap = 3.0;

/// The cells reach this many widths of the noise past the fit.
inline constexpr double noise_reach = 3.0;

/// Noise that changes with the value is averaged over bins of this many normal scores and at least
/// this many rows. They only lay out the cells, and were not calibrated.
inline constexpr double profile_step = 0.75;
inline constexpr double least_profile_rows = 8.0;

/// The cells follow that noise while its logarithm changes by less than this across a row's error
/// bar, as with bars of 25%. Followed, bars of 40% give probabilities a coverage of 62%.
inline constexpr double steepest_profile = 0.55;

/// It must also grow to this many times its usual width. Bars that level off need no delta method,
/// which costs them 7 points of coverage in the study; at 1.5, percentage bars lose it too.
inline constexpr double least_stretch = 1.2;

/// They take it to be at least this many normal scores wide, or the band would have a spike where
/// percentage bars pass through zero.
inline constexpr double finest_noise = 0.3;

inline constexpr std::size_t draws_for_atoms = 1U << 18U;

// The error model. These were calibrated on other samples of the study's laws, for coverage first,
// and then for width where the noise is at most half the signal.

/// A fit counts as at least this share of its noise wide, since a narrower one cannot be told.
inline constexpr double least_spread = 0.3;

/// lambda is at most this times n^(-lambda_rate / (d + 4)), in the fit's standard deviations,
/// however smooth the fit is. Without noise this sets the width, which goes as lambda^(-d/2).
inline constexpr std::array<double, 3> widest_lambda{0.32, 0.29, 0.31};
inline constexpr double lambda_rate = 0.6;
inline constexpr double lambda_ratio = 0.8;

/// What the hidden part's variance counts for in the choice of lambda.
inline constexpr double hidden_weight = 0.3;

/// An estimated noise law's variance is a first-order one, and counts for this much. At 1, a
/// control of 75 draws gives probabilities a coverage of 90%.
inline constexpr double law_error_weight = 1.5;

/// The rough law's departures, relative to the density, under noise that takes `strong_loss` of the
/// power, as normal noise does at 0.9 of the signal. Half the amplitude misses a spike under such
/// noise in most samples. Below that loss it falls as this power, which the widths require.
inline constexpr std::array<double, 3> rough_amplitude{2.0, 4.5, 10.0};
inline constexpr double strong_loss = 0.25;
inline constexpr double rough_onset = 3.5;

/// Normal windows exp(-a t^2 / T^2), where T^2 is the filter's mean squared frequency: for local
/// means, for broad ones, and for the finest of the fit's detail that counts.
inline constexpr double local_window = 0.15;
inline constexpr double broad_window = 2.0;
inline constexpr double detail_window = 0.01;

/// A squared misfit is beyond chance at this times sqrt(d) log(2 + T^2) of its variance. Short of
/// that, and without noise, this share of its broad mean is added to the variance.
inline constexpr double chance_misfit = 1.3;
inline constexpr double misfit_weight = 0.3;

/// Under noise, the hidden part is allowed this times the excess of the squared misfit over its
/// variance. At 0, 2,000 rows in two columns under normal noise of 0.5 give probabilities a
/// coverage of 90%. This gives 93%, for bands that are a quarter wider there, and a tenth on the
/// line.
inline constexpr double hidden_misfit = 7.0;

// Dependent rows. benchmarks/chains.py measures the coverage and the error that these give.

/// A chain has this many batches, halved down to the fewest until each is worth this many draws.
/// Batch means then understate an autoregression's variance by an eighth at most.
inline constexpr std::size_t batches = 32;
inline constexpr std::size_t fewest_stretches = 4;
inline constexpr double draws_per_batch = 4.0;

/// Bins for the design effect on a mean, and on a density's detail. From 8 to 32 fine bins, the
/// squared error on Metropolis chains changes by under 10%.
inline constexpr std::size_t coarse_bins = 3;
inline constexpr std::size_t fine_bins = 24;

/// Rows count for at least this many, without which there is no curve to smooth.
inline constexpr double least_smoothed_rows = 5.0;

/// The test for a chain reads this many runs of three rows. It asks for an autocorrelation of this
/// many standard errors, and for eighths of the rows that hold at most this share of the variance,
/// as they do in a chain worth 20 draws.
inline constexpr std::size_t least_tested_runs = 64;
inline constexpr std::size_t most_tested_runs = 1024;
inline constexpr double plain_correlation = 6.0;
inline constexpr double most_drift = 0.4;
inline constexpr double most_rises_per_fall = 2.0;

// The noise check.

/// It compares bins of at least this many expected rows, and at most this many bins.
inline constexpr double least_rows_in_bin = 15.0;
inline constexpr int most_check_bins = 64;

/// A bin's share is no surer than the first figure times that of the summary's cells that its edges
/// cut, or the second times its own, which is how well the nearest law is found. Without them, ten
/// million rows reject a true noise at p = 1e-55 in two columns and 1e-9 in one.
inline constexpr double cut_cell_error = 0.03;
inline constexpr double least_bin_error = 0.005;

/// Steps of EM towards the nearest law, and the turns of a periodic axis that noise may make.
inline constexpr int check_steps = 500;
inline constexpr int most_turns = 4;

}  // namespace lepski::inline inference::tuning
