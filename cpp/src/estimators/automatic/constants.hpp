// The default estimator's lattices, searches and safeguards. Arrays run over 1, 2 and 3 dimensions.
// Sizes trade the times of benchmarks/speed.py against the loss of
// benchmarks/calibration/default.py. The rest are set by the argument beside each.
#pragma once

#include <array>
#include <cstddef>

#include "select/parseval.hpp"

namespace lepski::inline automatic::tuning {

// Frames and stacking. Worths are measured on the calibration half of benchmarks/tables (nats a
// row) and on benchmarks/accuracy/{family,irregular}.py (squared error).

/// Past this gain of the tame scales (see Scale), a lattice on the data's own takes dozens of parts
/// and gets no weight. At 0.5, a line's error is 2% higher and a thin parabola loses 0.25 nats.
inline constexpr double most_gain_on_own_scale = 2.5;

/// Candidates are scored, and forests grown, on at most so many rows. These bound the time.
inline constexpr std::size_t most_scored_rows = 16384;

/// Rounded rows and atoms are drawn back into their cells at most so many times for a lattice.
inline constexpr std::size_t most_drawn_rows = 131072;

/// A summary's cell that reaches less far than this on a latent axis, whose unit is about a
/// deviation, is mapped by the slope alone. That is wrong by about its square, and saves a tenth of
/// the time on heavy tails.
inline constexpr double widest_straight_cell = 0.05;

/// Six trees gain 0.001 nats in two columns, and take twice the time.
inline constexpr std::size_t trees_beside_lattices = 3;

/// A fit's optimism for each parameter of its start and of its correction. Akaike's value is 1, and
/// selection adds to it. With 1.1 or 2.2 for the second, the error moves by under 2%.
inline constexpr double start_optimism = 1.3;
inline constexpr double correction_optimism = 1.5;

/// The stacking prior, in rows for each lattice and each forest. Four times the second
/// moves the error by under 2%.
inline constexpr double lattice_prior_rows = 2.0;
inline constexpr double forest_prior_rows = 1.0;

/// The first lattice stands alone if its correction has fewer parameters than a + b sqrt(n) and its
/// optimism is under c n^p. That makes simple laws several times as quick, and on a line it takes
/// 3% off the error. Always alone, irregular laws in two columns lose 20%.
struct Accepted {
  double correction, correction_per_root, optimism, power;
};
inline constexpr std::array<Accepted, 3> accepted{
    {{1.0, 0.0, 5.0, 0.08}, {3.0, 0.03, 0.85, 0.5}, {3.0, 0.03, 1.7, 0.5}}};

/// It never does in several columns whose tame scales gain more than this. At 0.25 the error is 4%
/// higher.
inline constexpr double most_gain_alone = 0.1;

/// A noisy forest has lost a column's outermost rows if it gives their tail under this share of its
/// mass.
inline constexpr double least_tail_ratio = 0.03;

/// Forests are grown from an optimism of this many sqrt(n) for each column past the first. Always
/// grown, they gain 0.007 nats a row on real pairs, but streak small samples and add 3% to the
/// error on simulated laws.
inline constexpr double forest_optimism = 1.6;

/// A correction of this many parameters leaves a derivative 1 / e of the start's finest detail.
/// Half of it gains 5% on rippled laws and loses 7% on smooth ones.
inline constexpr double distrusted_correction = 5.0;

/// A start's parameters past those of five normal curves count with the correction's. That gains 6%
/// on the slopes of irregular laws; counting from 8 loses 5% on smooth ones.
inline constexpr double trusted_parameters = 14.0;

// Jumps. Together they take 15% off the error on irregular laws.

/// In standard errors: a jump's size in its window, and in one half as wide.
inline constexpr double jump_score = 4.5;
inline constexpr double half_window_score = 3.0;

/// The log-likelihood that a fit must gain by each cut, which pays for the search for its place.
inline constexpr double jump_cost = 8.0;

// Forests past three columns. These trade time for accuracy.

/// Twelve trees gain 0.05 nats a row over eight on real tables, and are grown where that is quick.
inline constexpr std::size_t trees = 8;
inline constexpr std::size_t small_table_trees = 12;
inline constexpr std::size_t small_table_values = 6000;

/// A forest's margin must lie within Kolmogorov's band over this of the column's own fit. The means
/// of skewed columns are then up to 0.7 standard errors off. At 16 a normal law loses 0.1 nats.
inline constexpr double forest_strictness = 6.0;

/// A larger table is thinned to the first. A pilot on the second then picks the frames that share
/// the trees, and drops a runner-up with less than this weight.
inline constexpr std::size_t most_forest_rows = 32768;
inline constexpr std::size_t pilot_forest_rows = 4096;
inline constexpr double least_second_frame = 0.15;

/// In each of its trees. This bounds the cost of a query, since such tables are scored whole.
inline constexpr std::size_t large_table_components = 192;

/// The copula that places atoms is fitted in so many sweeps of so many rows, with this prior for
/// each column. On fifteen real tables it halves the error of rank correlations. Flags that 7% of
/// rows hold and that correlate by 0.57 are drawn with 0.57, and after 24 sweeps with 0.45.
inline constexpr int copula_sweeps = 60;
inline constexpr std::size_t copula_rows = 2048;
inline constexpr double copula_prior_rows = 0.3;

/// Each axis that a forest wraps multiplies the cost of a query. With more, all are cut open.
inline constexpr int most_wrapped_axes = 3;

/// The forests that fill gaps in. Each row meets every component, so these bound the time.
inline constexpr std::size_t trees_with_gaps = 4;
inline constexpr std::size_t components_with_gaps = 64;

// Lattices.

inline constexpr std::array most_grid_nodes{4096.0, 65536.0, 373248.0};
inline constexpr std::array fewest_axis_nodes{128.0, 64.0, 32.0};

/// A part of few rows gets at most the first, plus so many for each row. Real triples then take a
/// third of the time, at the same likelihood. A third of the first loses 15% on irregular laws.
inline constexpr std::array nodes_for_few_rows{4096.0, 12288.0, 98304.0};
inline constexpr double nodes_per_row = 50.0;

/// The global rule first runs on this many nodes, plus so many for each row.
inline constexpr std::array pilot_nodes{512.0, 4096.0, 13824.0};
inline constexpr std::array pilot_nodes_per_row{0.01, 0.2, 0.5};

/// The global rule only centres the bandwidth grid here, so it is warier than when it stands alone.
/// Without the separation term, one fit in a thousand under gamma noise followed a false alarm.
inline constexpr ParsevalConstants pilot_constants{
    .deviation = 0.8, .bernstein = 0.8, .separation = 2.5};

/// Cells, in bandwidths. They are finer under noise, where a start can resolve more than a kernel.
inline constexpr std::array cell_per_bandwidth{0.4, 0.45, 0.6};
inline constexpr double noisy_cell_factor = 0.7;

/// Clusters are fitted on coarser cells: this wide in bandwidths, clean and noisy, or up to
/// `cluster_cell_stretch` times that to stay within this share of the most nodes. Two clean columns
/// take the second share too, which saves a third of their time for 1% of error.
inline constexpr std::array cluster_cell{0.8, 0.6};
inline constexpr std::array cluster_node_share{1.0 / 8, 1.0 / 20};
inline constexpr double cluster_cell_stretch = 1.7;

/// Blocks of those cells with less than this share of the weight are merged, which saves a quarter
/// of the time at a million rows in two columns. Five times that share raises the error by a
/// quarter, and so does that share itself in three.
inline constexpr std::array light_block_share{0.0, 1.0 / 2001, 1.0 / 20001};

/// The clusters' largest share of the most nodes. Under noise every step costs four transforms.
inline constexpr double most_clean_cluster_share = 1.0 / 2;
inline constexpr std::array most_noisy_cluster_share{1.0, 1.0 / 4, 1.0 / 11};

/// A part with under a tenth of the weight, and of the main part's density, is a tail if the square
/// of the first share times the second is under this. Tails are most of the parts of heavy-tailed
/// data but next to nothing of their error, so they get fewer nodes and smaller mixtures. Noise
/// under this share of their bandwidth, which adds under a tenth to the kernel's variance, is left
/// in.
inline constexpr double tail_part_energy = 1e-4;
inline constexpr double negligible_tail_noise = 0.3;
inline constexpr double tail_node_share = 1.0 / 8;

/// A part is halved, at most so many times, while the finest band that its largest lattice holds
/// has this share of its energy. A jump puts about 1% there.
inline constexpr double unresolved_share = 0.025;
inline constexpr std::array most_halvings{6, 7, 3};

/// With fewer rows, forests follow such detail as well, in a tenth of the time.
inline constexpr std::array least_rows_to_halve{0.0, 1e4, 1e5};

// Searches.

inline constexpr std::array<std::size_t, 3> most_clusters{10, 16, 12};
inline constexpr std::size_t most_tail_clusters = 4;
inline constexpr std::size_t most_shaped_curves = 3;
inline constexpr std::size_t most_warped_clusters = 6;

/// A curve or cluster this many rounding steps wide leaves a ripple of 0.2% when repeated at each.
inline constexpr double least_width_in_steps = 0.6;

/// Fisher scoring stops at a gain of this, plus this share of the likelihood still unexplained.
inline constexpr double scoring_tolerance = 0.03;
inline constexpr double misfit_tolerance = 0.01;

/// The priors that mattered too little to calibrate: of a curve's mode, of the level of the
/// log-widths (a variance), of a cusp's rounding, and of a cluster's bends and skews.
inline constexpr double mode_prior = 1.3;
inline constexpr double common_width_variance = 0.5;
inline constexpr double usual_single_width = 0.85;
inline constexpr double usual_paired_width = 0.55;
inline constexpr double rounding_prior = 1.5;
inline constexpr double bend_prior = 0.4;
inline constexpr double cluster_skew_prior = 0.3;
inline constexpr double usual_cluster_tail = 0.2;

/// Among other curves, one with a tail below this ends so hard that it puts a kink in their sum.
inline constexpr double lightest_tail = -0.1;

/// Under noise the rows cannot show a cusp, so it is rounded by this times the hidden share. With
/// none the error is 2% lower, but skewed laws such as blood pressure's get a pointed top.
inline constexpr double hidden_rounding = 0.2;

// Cuts. They take 9% off the error on irregular laws under noise, and 20% if half the rows are
// exact. The loss is flat near these values.

/// A cut curve's priors: its log-width's mean grows by this for each cut, and these are the
/// deviations of its log-width and its mode.
inline constexpr double cut_log_widening = 0.45;
inline constexpr double cut_width_prior = 1.0;
inline constexpr double cut_mode_prior = 1.8;

/// A cut is fitted if its score promises this log-likelihood, in mixtures of up to so many curves.
inline constexpr double least_cut_score = 0.2;
inline constexpr std::size_t most_cut_curves = 6;

/// A cut is drawn with a logistic scale of this many standard errors of its place, or less if that
/// would cost more than this log-likelihood. From 1 to 10 the error is the same; with no limit, up
/// to 1% of a lognormal law lands where the rows forbid it.
inline constexpr double cut_blur = 0.9;
inline constexpr double cut_blur_loss = 3.0;

/// The integral of a normal density's square, in units of the deviation of rows with usual noise.
inline constexpr double normal_peakedness = 0.31;

// The likelihood.

/// Groups share a channel unless their noise differs by this in ln(1 + width / negligible), where
/// negligible is this share of the data's spread.
inline constexpr double least_channel_step = 0.35;
inline constexpr double negligible_noise = 0.1;
inline constexpr double most_channels = 4.0;

/// The background holds this many rows in all, and more if the noise law is itself estimated.
inline constexpr double background_rows = 0.01;
inline constexpr double doubtful_background_rows = 0.3;

/// Noise as narrow as a cell rings. This many rows a node keep a far row's ratio to the model, and
/// so its ringing, within bounds.
inline constexpr double coarse_background_rows = 0.003;

/// n |spectrum|^2 passes this by chance at one frequency in 3,000.
inline constexpr double clear_power = 8.0;

// The correction and the finish.

/// The bandwidth grid's levels are sqrt(2) apart: so many above the global bandwidth, and so many
/// below.
inline constexpr int coarser_levels = 3;
inline constexpr std::array finer_levels{3, 2, 2};

/// The start's share in the local variance, so that a hole in the rows has a variance too.
inline constexpr double start_share = 0.25;

/// Under noise a correction adds at most this many times the start near it.
inline constexpr double growth_limit = 3.0;

/// A decrease is bent once it has taken this share of a mass.
inline constexpr double knee = 0.7;

/// The moments of rows with unequal noise are inefficient, so the fit may stray further from them.
inline constexpr double unequal_noise_slack = 1.5;

// Atoms, edges and tails.

/// A part with fewer rows than this is drawn as one kernel for each.
inline constexpr std::array least_rows_for_a_shape{9.5, 13.5, 17.5};

/// An atom has this many rows, this share of all, and this many times any neighbour's.
inline constexpr double least_atom_count = 8.0;
inline constexpr double least_atom_share = 0.01;
inline constexpr double atom_prominence = 6.0;

/// A spike has this many rows, and this log-likelihood ratio against its flanks. Chance reaches
/// that in some window of fewer than one sample in a thousand.
inline constexpr double least_spike_rows = 9.5;
inline constexpr double spike_evidence = 16.0;

/// An edge is judged on min(n / 2.5, 4 sqrt(n)) rows, and needs this log-likelihood ratio for a
/// jump against a linear rise.
inline constexpr double least_rows_for_edges = 40.0;
inline constexpr double edge_evidence = 3.0;

/// Added to that over n, since a small normal sample often looks cut off. A false edge costs more
/// in several dimensions.
inline constexpr std::array small_sample_edge_evidence{200.0, 900.0, 900.0};

/// A found edge within this many of its own margins of a user's bound is that bound.
inline constexpr double edge_margins = 8.0;

/// The floor holds this many rows' worth of mass, which adds under 3 / n to the variance.
inline constexpr double floor_rows = 0.3;

/// A widened floor adds at most so many standard errors to a column's variance. With no limit, 2%
/// of real columns get a deviation up to 70% too large; at a fixed 0.2% of the variance, a new
/// record of a Pareto law scores 3 nats lower.
inline constexpr double floor_variance_errors = 0.15;

}  // namespace lepski::inline automatic::tuning
