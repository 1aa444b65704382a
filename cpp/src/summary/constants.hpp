// Constants that decide how rows are reduced to a point set. Arrays run over 1, 2 and 3 dimensions.
// Merging a cell of width c into its centroid takes c^2 / 12 off the variance and nothing off the
// mean. The sizes below keep that loss near or under the variance's sampling error, and
// tests/test_summary.py holds the resulting fits to those of the rows themselves.
#pragma once

#include <array>
#include <cstddef>

namespace lepski::inline summary::tuning {

using ByDimension = std::array<std::size_t, 3>;

/// Up to this many rows, cells would not shrink the point set by enough to repay the binning.
inline constexpr ByDimension most_exact_rows = {16384, 32768, 131072};

/// One column is kept as its distinct values while they are at most this many, and at most nine
/// tenths of its rows.
inline constexpr std::size_t most_distinct_values = 1U << 15U;

/// A column is taken for continuous if no two of this many random rows are tied. With few enough
/// distinct values 11 tied pairs or more are expected, so one such column in 10^5 is missed.
inline constexpr std::size_t tie_test_rows = 2048;

/// The values of a frequency table lie within this share of a step of their grid, which admits
/// single precision and thirds printed to three decimals. Longer tables are not looked for, since
/// the search sorts the rows.
inline constexpr double table_tolerance = 0.01;
inline constexpr std::size_t most_table_rows = 1U << 20U;

/// More rows can show finer detail, so the cells shrink at each of these counts.
inline constexpr std::array<std::size_t, 2> many_rows = {1U << 22U, 1U << 26U};

/// Cells across the range of each axis, below, between and above those counts. A normal sample
/// spans ten standard deviations, so these give one about 200, 22 and 8 cells at least.
inline constexpr std::array<ByDimension, 3> cells_across = {
    {{2048, 224, 80}, {4096, 288, 88}, {8192, 352, 96}}};

/// Cells are halved until a peak's width holds at least half this many. Away from the peak they
/// double each time that the distance does, and stay under 2 / cells_per_peak of that distance.
inline constexpr std::array<ByDimension, 3> cells_per_peak = {
    {{256, 32, 16}, {1024, 48, 16}, {2048, 48, 16}}};
inline constexpr std::size_t least_cells_per_peak = 16;

/// Once `crowd` probed rows fit in one even cell, every run of `window` of them gets at least
/// `cells` cells, so that a cell holds under about 1/600, 2% and 4% of the weight. A normal sample,
/// with 8, 75 and 205 in its fullest cell, stays even. Each size of cell lasts for at least
/// `margin` cells, which bounds a cell's width over its distance from a pole.
struct MassGrading {
  std::size_t crowd, window;
  double cells, margin;
};
inline constexpr std::array<MassGrading, 3> mass_grading = {
    {{28, 32, 6.0, 16.0}, {144, 80, 1.0, 0.5}, {280, 164, 1.0, 0.5}}};

/// An end is steep if its outermost probed rows lie within this share of the range; a uniform law's
/// take 1/256. When chunks are merged any edge counts, since later ones may stretch the range.
inline constexpr double steep_end = 1.0 / 2048;
inline constexpr double steep_end_in_merges = 1.0 / 128;

/// The rows at a steep end are summarised on their own, and cells beside them are this many times
/// narrower than they lie: with the margin above, under a tenth of the distance from the end.
inline constexpr double cells_per_steep_end = 24.0;

/// With more occupied cells than this, all cells are made coarser. With fewer than the second,
/// the rows lie along a curve or a surface, and all cells are made finer.
inline constexpr ByDimension most_occupied = {65536, 131072, 524288};
inline constexpr ByDimension least_occupied = {0, 6000, 20000};

/// Past three dimensions, chunks are reduced to a sample of so many rows and values: 32 MB.
inline constexpr std::size_t most_sampled_rows = 1U << 18U;
inline constexpr std::size_t most_sampled_values = 1U << 22U;

/// The rows that are looked at to lay out the cells. A cluster with 0.2% of the weight shows.
inline constexpr std::size_t probe_rows = 4096;

/// A cell hides a peak when it is this many times as dense as all around it, and by this many
/// standard errors, which chance gives less than one cell in 10^8. The contrast is higher past one
/// dimension, where a thin ridge fills its cells unevenly. Each round bins the rows again.
inline constexpr std::array<double, 3> hidden_peak_contrast = {1.05, 2.0, 2.0};
inline constexpr double hidden_peak_score = 6.0;
inline constexpr std::array<int, 3> hidden_peak_rounds = {2, 2, 1};

/// An axis counts as rounded, and hides no peaks, if this share of its probed values is repeated.
/// Any finer rounding puts a hundred values in a cell, where one more is within the contrast.
inline constexpr double most_repeats = 0.02;

/// Among merged points a peak needs this much weight in narrower ones, for each unit in the others.
inline constexpr double least_sharp_ratio = 0.1;

/// How often all cells may be doubled to make room for a few hidden peaks: in three dimensions they
/// are coarse already. Many peaks hold most of the rows, and may have three doublings.
inline constexpr std::array<int, 3> halvings_for_a_peak = {1, 1, 0};
inline constexpr std::size_t many_peaks = 16;

/// A stretch of coarse cells with fewer probed rows than this may hide a cluster that the probe
/// missed, so its rows are set aside and summarised on their own.
inline constexpr std::size_t least_probed = 16;

/// In all such stretches of an axis together, so that the rows set aside are far fewer than the
/// rest.
inline constexpr std::size_t most_isolated_probed = probe_rows / 32;

/// Rows that were set aside are kept exactly up to this many.
inline constexpr ByDimension most_exact_isolated = {4096, 16384, 32768};

/// A value is an atom, and gets a cell to itself, when the probe holds it this often. One with 0.5%
/// of the weight is expected 20 times, and is missed in one probe of 2,000.
inline constexpr std::size_t least_atom_rows = 8;

/// Where the atoms of all axes make too many cells even with the others halved twice, as three
/// columns of 200 levels do, only this many on each axis keep theirs.
inline constexpr std::size_t few_atoms = 16;

/// An axis is sheared along a linear ridge that is thinner than this share of its spread.
inline constexpr double thin_ridge = 0.2;

/// A summary gathers this many points before it merges them into cells.
inline constexpr ByDimension gathered_points = {65536, 262144, 1048576};

/// The same for each column on its own: well over what a merging leaves.
inline constexpr std::size_t gathered_column_points = 3 * most_occupied[0];

}  // namespace lepski::inline summary::tuning
