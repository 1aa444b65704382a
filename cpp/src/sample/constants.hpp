// Constants that decide how a sample is laid out on lattices, and when its values count as rounded.
// They are set by argument, as given beside each, and checked by tests/test_default_shapes.py.
#pragma once

#include <array>
#include <cstddef>

namespace lepski::inline sample::tuning {

/// A sample is split when its range on an axis exceeds this many core widths, by dimension. A core
/// width is 1 / (peak marginal density), which is 2.5 standard deviations of a normal law. The
/// largest lattices then still give a core width about 100, 25 and 10 cells.
inline constexpr std::array<double, 3> widest_part = {32.0, 10.0, 7.0};

/// A part reaches this share of `widest_part` to either side. Below 1/2, so that it is not split
/// again when it loses its tails' mass.
inline constexpr double part_reach = 0.38;

/// The peak density is read off the shortest interval with this many rows, or so many for each
/// sqrt(n). Fewer would let chance halve a normal sample's core width, which one dimension can
/// afford.
inline constexpr double least_peak_rows = 24.0;
inline constexpr std::array<double, 3> peak_rows_per_root = {0.3, 2.0, 2.0};

/// One tied value supplies at most this share of those rows, so an atom is not taken for a peak.
inline constexpr double most_tied_share = 1.0 / 12;

/// Parts with fewer rows than this have no shape to resolve.
inline constexpr double least_rows_to_split = 12.0;

/// A stray lies this many of the bulk's deviations out, beyond a gap of this many. The gap is also
/// this many times what the tail of so many rows before it promises. Without that last test,
/// Student's tails are cut short, which adds 3% to the error on the tuned laws.
inline constexpr double nearest_stray = 4.5;
inline constexpr double least_stray_gap = 1.5;
inline constexpr double stray_spacing = 6.0;
inline constexpr std::size_t rows_before_gap = 16;

/// In a small sample those rows are no tail, and Hill's index of them is too large.
inline constexpr double heaviest_tail_index = 0.4;

/// Bounds the time that many tight clusters can take.
inline constexpr std::size_t most_parts = 256;

/// With more distinct values than this, a rounding step is finer than any lattice's cells.
inline constexpr std::size_t most_rounded_values = 4096;

/// Values are on a grid when this share of their gaps are whole steps, to this tolerance. The
/// tolerance admits single precision and sixtieths printed to three decimals.
inline constexpr double on_grid_share = 0.8;
inline constexpr double on_grid_tolerance = 0.04;

/// Heaps among continuous values show a rounding step if they are this many and hold this share.
inline constexpr std::size_t least_heaps = 6;
inline constexpr double least_heaped_share = 0.1;

/// Periods, in steps, at which people heap their readings.
inline constexpr std::array<std::size_t, 12> heaping_periods = {2,  4,  5,  6,  10, 12,
                                                                15, 20, 25, 30, 50, 100};

/// A heap must stand this many standard errors above its neighbours. Across the 280 residues that
/// are tried, chance does so in about one sample of a thousand.
inline constexpr double heaping_score = 4.5;

/// Values are one value, blurred by floating-point residue, when together they span less than this
/// share of the gaps to either side. Single precision leaves 6e-4 of a step of 0.1 at 1,000.
inline constexpr double residue_share = 2e-3;

/// Any number of values, repeated or not, are one if they also span less than this share of the
/// bulk.
inline constexpr double negligible_span = 1e-11;

}  // namespace lepski::inline sample::tuning
