// Medians, by selection.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace lepski::inline base {

/// The upper median of a non-empty list.
inline double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The median on each axis of row-major points; zeros if there are none.
inline std::vector<double> median_point(std::span<const double> points, std::size_t dimension) {
  std::vector<double> median(dimension);
  std::vector<double> column(points.size() / dimension);
  for (std::size_t j = 0; j < dimension && !column.empty(); ++j) {
    for (std::size_t i = 0; i < column.size(); ++i) column[i] = points[i * dimension + j];
    median[j] = median_of(column);
  }
  return median;
}

}  // namespace lepski::inline base
