// One axis of a sample, as distinct values in order.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "lepski/sample.hpp"

namespace lepski::inline sample {

/// The same rows and noise, with only these columns.
Sample marginal_sample(const Sample& sample, std::span<const std::size_t> axes);

/// A value, and the effective number of rows that hold it.
struct Tally {
  double value = 0.0;
  double rows = 0.0;
};

/// The distinct values on `axis` within [lower, upper], ascending.
std::vector<Tally> tallies(const Sample& sample, std::size_t axis,
                           double lower = -std::numeric_limits<double>::infinity(),
                           double upper = std::numeric_limits<double>::infinity());

/// The rows by which each value exceeds what its neighbours and chance explain: a heap of ties
/// among values that are otherwise continuous.
std::vector<double> heaped_rows(std::span<const Tally> values);

struct Range {
  double lower = 0.0, upper = 0.0;

  [[nodiscard]] double width() const { return upper - lower; }
};

Range range_of(const Sample& sample, std::size_t axis);

/// The width of the summary's cells on an axis; 0 if the rows' values are exact.
double cell_width(const Sample& sample, std::size_t axis);

/// The effective number of rows in each of `bins` equal parts of the range.
std::vector<double> histogram(const Sample& sample, std::size_t axis, std::size_t bins);

}  // namespace lepski::inline sample
