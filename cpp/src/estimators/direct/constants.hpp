// Constants of the grid-free engine. Those called calibrated were varied under
// benchmarks/calibration/many_dimensions.py. The rest trade time for accuracy.
#pragma once

#include <cstddef>

#include "mixture/normal_mixture.hpp"

namespace lepski::inline direct::tuning {

// Named rules.

/// Selection looks at no more rows than this: under the plain Gaussian kernel; under a table, which
/// is several times slower to read; and under the ten or so tables that partial noise needs.
inline constexpr std::size_t gaussian_rows = 8192;
inline constexpr std::size_t tabulated_rows = 4096;
inline constexpr std::size_t series_rows = 1536;

/// Probes come from this many widths, the narrowest about this share of the widest. Neighbouring
/// widths then differ by 1.5, which importance sampling bridges.
inline constexpr std::size_t probe_count = 1536;
inline constexpr std::size_t probe_widths = 6;
inline constexpr double probe_width_span = 1.0 / 12;

/// The default bandwidth grid starts at this many standard deviations, above the best bandwidth of
/// any sample. It ends early once this share of an estimate's squared norm is error.
inline constexpr double widest_direct_kernel = 1.3;
inline constexpr double grid_ratio = 1.15;
inline constexpr int grid_levels = 32;
inline constexpr double all_error_share = 0.9;

/// The most that an axis's share of the bandwidth grid may differ from its share of the scale.
inline constexpr double most_anisotropy = 3.0;

/// A user's lattice is searched whole up to this size: three levels on four axes.
inline constexpr std::size_t most_direct_candidates = 81;

/// Calibrated. Penalties from 0.5 to 1 and spreads from 1 to 2.5 are all within 12% of the best
/// bandwidth's error on average at p = 1, 2 and 4. The worst cases are mildest at the upper ends.
inline constexpr double replica_penalty = 0.85;
inline constexpr double replica_spreads = 2.0;

/// The pointwise rule's bandwidth grid runs from twice the global choice down to 0.56 of it.
inline constexpr double local_grid_top = 2.0;
inline constexpr double local_grid_ratio = 1.2;
inline constexpr int local_grid_levels = 8;

// The default estimator. Gains are in held-out log-likelihood a row.

/// Calibrated. Kernels repair a mixture that is too simple, but not one that is overfitted, so a
/// cost of 3 gains about 0.05 over one of 1.1. Averaging mixtures gains nothing and adds kernels.
inline constexpr MixtureSettings start_mixture{.parameter_cost = 3.0,
                                               .temperature = 1.0,
                                               .prior_rows = 1.0,
                                               .tolerance = 1.0,
                                               .most_components = 24};

/// Rows times parameters a component: the most that the two EM algorithms look at.
inline constexpr std::size_t mixture_entries = std::size_t{1} << 20U;
inline constexpr std::size_t deconvolution_entries = std::size_t{1} << 19U;

/// With noise as large as the signal, each step leaves 3/4 of a variance's error, and 20 leave
/// 0.3%.
inline constexpr int deconvolution_steps = 20;

/// In robust standard deviations. Past the first, the EM's squares lose a narrow component's
/// digits.
inline constexpr double farthest_row = 3e4;
inline constexpr double least_component_variance = 1e-4;

/// Rows this many robust standard deviations from the median are fitted apart from the others.
inline constexpr double far_distance = 1e3;

/// Calibrated. From 0.2 to 1 this halves the kernels, nearly, and loses 0.01.
inline constexpr double least_kernel_share = 0.7;

/// Calibrated. Thresholds from 0 to 1 standard error score within 0.01 of each other.
inline constexpr double score_errors = 0.5;
inline constexpr std::size_t scored_rows = 1000;

/// The path's steps and its end, in the component's standard deviations, and the two values of
/// PathPoint::tails that are tried beside 0.
inline constexpr double kernel_width_ratio = 1.18;
inline constexpr double least_kernel_width = 0.03;
inline constexpr double mild_kernel_tails = 0.4;
inline constexpr double heavy_kernel_tails = 0.8;

/// A bound this many standard deviations beyond the last row is not reflected at. Normal rows then
/// leave under a fiftieth of one row's mass past it, nearly all from the kernel for what was not
/// seen.
inline constexpr double inactive_bound_gap = 2.0;

/// Each component has a kernel this many times as wide, worth this many rows. It adds 2.6 / n to
/// the variance, which is below sampling error. Calibrated: a scale of 4 loses 0.002.
inline constexpr double unseen_scale = 2.5;
inline constexpr double unseen_rows = 0.5;

}  // namespace lepski::inline direct::tuning
