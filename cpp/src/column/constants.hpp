// Constants of the column model. Each is set by the argument beside it, and was checked on the
// calibration half of benchmarks/tables.
#pragma once

#include <cstddef>

namespace lepski::inline column::tuning {

/// Neighbouring gaps count as equal within this ratio, which admits the logarithms of counts from 7
/// up. Within the second they count for a little over half: a grid that was converted to other
/// units and rounded again has gaps as unequal as 2 and 3. Random gaps pass for a grid in about 1%
/// of windows.
inline constexpr double equal_gaps = 1.15;
inline constexpr double near_gaps = 1.55;

/// A spike exceeds its shoulders by this many standard errors. The bar is low, since spikes are
/// moved only when they recur at regular gaps, which chance ones do not.
inline constexpr double spike_score = 2.5;

/// People heap on round figures that are less than this share of the quartile range apart. Spikes
/// that lie further apart are the law's own.
inline constexpr double widest_heap = 0.7;

/// Once this share of the rows lie in heaps of some width, finer detail may be the recording's.
inline constexpr double heaped_share = 0.15;

/// An atom has this many rows and this share of all. It is this many times as common as its
/// neighbours, or the last figure at the end of a grid, where floors and caps lie.
inline constexpr double least_atom_rows = 8.0;
inline constexpr double least_atom_share = 0.01;
inline constexpr double atom_prominence = 5.0;
inline constexpr double end_atom_prominence = 1.5;

/// A class of rows is fitted alone from this many times d^2 distinct rows, where its own d^2 / 2
/// parameters cost it a tenth of a nat a row, or from fewer if it is rare, and so gains more. Each
/// class adds to the cost of a query.
inline constexpr double class_rows_per_square = 2.5;
inline constexpr std::size_t most_classes = 6;

/// The share of new rows in empty cells from which a discrete table's rare cells are smoothed. On
/// 164 real tables that gains 0.06 held-out nats a row just above it, and 6 from a tenth up.
inline constexpr double least_unseen_share = 0.00501;

/// Zero is a floor if it is the least value, outnumbers the next, and has this many times the least
/// rows, or in a small sample this share of all.
inline constexpr double zero_floor_ratio = 5.0;
inline constexpr double zero_floor_share = 0.1501;

/// A tie is an atom too if its share has a standard error of this many half-widths of Kolmogorov's
/// band. Of 1,209 real columns with ties, 11 are then unfaithful; 15 at 2, and 26 without the rule.
inline constexpr double heavy_tie = 1.2;

/// A column is discrete when, apart from its commonest value, it has fewer values than this in
/// effect (1 / sum p^2), as has a normal law rounded to 0.7 deviations; or when it has no more than
/// these few, on a grid and off one.
inline constexpr double discrete_diversity = 4.3;
inline constexpr std::size_t few_even_levels = 8;
inline constexpr std::size_t few_uneven_levels = 24;

/// Values on a grid that starts at zero are counts up to this many in effect, which Poisson(11)
/// has.
inline constexpr double count_diversity = 11.0;

/// The 5% point of Kolmogorov's law, and the least half-width of the band. No picture shows a
/// smaller error, while chains and panels would pay for a narrower band with false modes.
inline constexpr double kolmogorov_quantile = 1.36;
inline constexpr double narrowest_band = 0.013;

/// In two or three columns, a row counts for at most this many times less if one column is copied
/// more than another. Without that, such pairs shred into slivers; with no limit, a column of codes
/// would blur all the others.
inline constexpr double most_shared_copies = 8.0;

/// Twice the gain in log-likelihood, over a normal law on the data's own scale, from which another
/// scale is worth a fit. A normal sample gains that much once in a hundred.
inline constexpr double least_scale_evidence = 8.0;

/// Transforms match the slope of the function that they stand for to this relative error.
inline constexpr double transform_tolerance = 1e-4;

}  // namespace lepski::inline column::tuning
