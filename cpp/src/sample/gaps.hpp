// Rows with cells that were not observed, which are NaN. Only the forests take such rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "lepski/sample.hpp"

namespace lepski::inline sample {

inline bool has_gaps(std::span<const double> values) {
  return std::ranges::any_of(values, [](double x) { return std::isnan(x); });
}

/// A key by which gaps are equal, and sort last.
inline double gaps_last(double x) {
  return std::isnan(x) ? std::numeric_limits<double>::infinity() : x;
}

/// Whether the gaps of one row come before those of another, in some fixed order of all patterns.
inline bool has_earlier_gaps(std::span<const double> row, std::span<const double> other) {
  const auto is_gap = [](double x) { return std::isnan(x); };
  return std::ranges::lexicographical_compare(row, other, {}, is_gap, is_gap);
}

/// The same rows, worth this many times fewer.
inline Sample with_inflated_variance(Sample sample, double factor) {
  for (Group& group : sample.groups) {
    for (double& square : group.data.squared_weights) square *= factor;
    for (WeightedPoints& column : group.data.columns) {
      for (double& square : column.squared_weights) square *= factor;
    }
  }
  return sample;
}

}  // namespace lepski::inline sample
