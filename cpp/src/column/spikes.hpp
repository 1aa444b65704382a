// What the counts of neighbouring values say about ties.
#pragma once

#include <cstddef>
#include <span>

#include "column/tally.hpp"

namespace lepski::inline column {

/// The rows that a value would hold if it were like its neighbours.
struct Expectation {
  double usual = 0.0;  ///< From the mean of the two sides.
  /// From the side that rises most steeply towards it, so that a real peak, which has shoulders,
  /// does not exceed this.
  double most = 0.0;
};

Expectation expected_rows(std::span<const Tie> ties, std::size_t index);

/// Whether so many `rows` are too many, where counts vary by `dispersion` times their mean.
bool is_spike(double rows, const Expectation& expected, double dispersion = 1.0);

/// The variance of the counts of rounded values over Poisson's, if it is clearly more; else 1.
/// Chains, panels and resampling raise it to about the number of copies of a row.
double dispersion_of(std::span<const Tie> ties);

}  // namespace lepski::inline column
