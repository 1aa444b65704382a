// Constants of the named rules on lattices. Arrays are by dimension. The majorants were calibrated
// by benchmarks/calibration/named_rules.py. The rest trade time for accuracy, and the accuracy that
// they give is checked by tests/test_linear_estimate.py.
#pragma once

#include <array>
#include <cstddef>

#include "select/parseval.hpp"
#include "select/sweep.hpp"

namespace lepski::inline rules::tuning {

/// The pointwise majorant is sqrt(lambda v) + bernstein lambda sup|M_h| / n, where v estimates the
/// variance. With E = ||M_h||_2^2, and the pilot at the global L2 choice,
///
///   lambda = base + growth ln(E / E_coarsest) + beyond [ln(E / E_pilot)]_+.
///
/// The paper raises lambda with p, which did not help at p = 4, 6 or 8. Instead, past p = 2, the
/// nodes that chose the pilot's E or more are compared again. Holding a share s of the mass, they
/// give that many fewer chances of a false alarm, so E_pilot is divided by s^r for them, with
/// r = min(1, relief (p - 2)). On the tall spike of benchmarks/rates.py, r = 1/2 takes 8% off the
/// L4 error and r = 1 takes 20% off the L6 error. On random mixtures they add 1% and 7%.
struct PointwiseConstants {
  double base = 0.05;
  double growth = 0.03;
  double beyond = 1.0;
  double relief = 0.2;
  double bernstein = 0.5;
  SweepConstants sweep{.threshold = 1.0, .penalty = 2.0};
};

/// Everything that calibration may vary. Each setting was scored on random mixtures against the
/// best fixed bandwidth, and one near the best geometric mean was taken among those with no blow-up
/// under normal noise. Halving `separation` brings blow-ups back; doubling the Bernstein term or
/// the penalty costs a few percent.
struct RuleConstants {
  ParsevalConstants global{
      .deviation = 0.8, .bernstein = 0.22, .growth = 0.0, .penalty = 0.45, .separation = 4.0};
  /// Past p = 2 a few places decide the norm of a normal field, which then grows more slowly than
  /// the p-th moment. The moment is taken at 2 (p / 2)^tempering instead.
  double tempering = 0.6;
  PointwiseConstants pointwise;
};

/// The global majorant stops growing at this p, where the loss is close to the largest error.
inline constexpr double largest_p = 16.0;

/// Nyquist frequency over the end of the passband. At 2, binning is wrong by about 1% of the
/// sampling error, and the error falls as the fourth power.
inline constexpr double selection_oversampling = 2.0;
inline constexpr std::array<double, 3> estimate_oversampling = {6.0, 3.0, 2.0};
inline constexpr std::array<double, 3> pointwise_oversampling = {4.0, 2.2, 2.0};

/// With no noise or derivative to amplify it, the L2 rule drops a filter below this. That loses
/// 1e-5 of the energy of the Epanechnikov kernel, whose transform is the slowest to fall.
inline constexpr double least_unamplified_filter = 1e-3;

/// The pointwise rule's coarser splines get more, as their errors show over many fine nodes.
inline constexpr std::array<double, 3> candidate_oversampling = {6.0, 3.3, 2.4};

/// The coarsest default bandwidth, in standard deviations, for a kernel whose transform is 1/2 at
/// frequency 1. It flattens a uniform law between bounds completely.
inline constexpr double coarsest_bandwidth = 1.6;

/// The finest, likewise, in a summary's cells. Its filter ends below their first harmonic.
inline constexpr double finest_per_cell = 0.26;

/// On a line the pointwise rule may go this much finer. The centroids' shifts still show where in
/// its cell a cusp lies, and elsewhere the cells' steps stay below its thresholds.
inline constexpr double pointwise_within_cells = 3.0;

/// The ratio of neighbouring default bandwidths, and how many are compared at once. The default
/// kernel's error is within 3% of its least over a step of 1.12.
inline constexpr std::array<double, 3> grid_ratio = {1.12, 1.2, 1.25};
inline constexpr std::array<int, 3> l2_levels = {56, 17, 10};

/// Other norms need every estimate on the lattice, so they search this many levels to either side
/// of the L2 choice, and move on if they end at an edge.
inline constexpr std::array<int, 3> lp_levels_aside = {14, 3, 1};

/// The search moves on when the choice is within this many levels of its finest.
inline constexpr std::array<int, 3> levels_in_reserve = {5, 2, 1};

/// The pointwise rule takes every `stride`-th level, and starts with so many of them on the coarse
/// and the fine side of the L2 choice.
inline constexpr std::array<int, 3> pointwise_stride = {2, 1, 1};
inline constexpr std::array<int, 3> pointwise_coarser = {16, 4, 2};
inline constexpr std::array<int, 3> pointwise_finer = {8, 3, 1};

/// It adds finer levels while so many of the finest are chosen for this share of the mass, as long
/// as the lattice has so many cells at most, and cells times candidates stays below
/// `pointwise_work`. A level is rejected only by finer ones, so the very finest is seldom chosen.
inline constexpr std::array<int, 3> watched_levels = {3, 1, 1};
inline constexpr std::array<double, 3> mass_worth_refining = {1e-4, 0.02, 0.2};
inline constexpr std::array<double, 3> pointwise_cells = {0x1p20, 0x1p19, 0x1p20};
inline constexpr double pointwise_work = 0x1p25;

/// A part is slight if it has less of the weight than the first, or less than the second and under
/// `slight_variance` times the leading part's variance. It gets fewer levels, and is not refined.
inline constexpr std::array<double, 2> slight_share = {0.02, 0.1};
inline constexpr double slight_variance = 0.02;
inline constexpr std::array<int, 3> slight_coarser = {8, 2, 0};
inline constexpr std::array<int, 3> slight_finer = {2, 1, 0};

/// A part whose lattice would pass this share of `pointwise_cells` has its core cut out, to so many
/// bandwidths from its median, if the core holds half the weight in a third of the volume. The
/// taper then spans five widths of the kernel, and several of the noise.
inline constexpr double crowded_share = 0.25;
inline constexpr double core_bandwidths = 32.0;
inline constexpr double core_noise_widths = 8.0;

/// Far from the rows only the coarsest kernels are felt, and they are low there. So a default
/// search's lattice spans only this share of their reach.
inline constexpr double pointwise_reach_share = 0.5;

/// Selection leaves this many standard deviations empty to either side of the rows.
inline constexpr double selection_margin = 2.0;

/// A default search folds its lattice down to so many cells: in L2, and in the other norms,
/// which transform every candidate.
inline constexpr std::array<double, 3> search_cells = {0x1p16, 0x1p18, 0x1p19};
inline constexpr std::array<double, 3> lp_search_cells = {0x1p16, 0x1p17, 0x1p17};

/// Limits on all the patches of an estimate, and on a family held at once.
inline constexpr double most_nodes_in_all = 0x1p24;
inline constexpr double most_family_values = 0x1p26;

/// A lattice's cells are at least this share of its distance from the origin, which leaves each
/// node's place two digits or more.
inline constexpr double least_relative_cell = 0x1p-45;

/// Limits on a user's candidates: on each axis, and in all.
inline constexpr std::size_t most_levels = 256;
inline constexpr std::size_t most_candidates = 4096;

/// One patch holds a whole sample if it needs no more cells than this, or than so many a point.
inline constexpr std::array<double, 3> cheap_cells = {0x1p15, 0x1p18, 0x1p20};
inline constexpr double cells_per_point = 32.0;

/// Up to this many patches are made even for lone rows, which spares a direct sum.
inline constexpr std::size_t free_patches = 48;

}  // namespace lepski::inline rules::tuning
