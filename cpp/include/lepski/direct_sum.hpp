// An estimate that is evaluated by summing kernels over the rows, with no grid.
#pragma once

#include <span>
#include <vector>

#include "lepski/kernel.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// The derivative `order` of sum_i weights[i] M_h(Z_i - x) / total_weight. Plain data.
struct DirectSum {
  Sample sample;
  double total_weight = 1.0;  ///< May exceed the sample's, when a grid holds the other rows.
  Kernel kernel;
  std::vector<double> bandwidth;
  std::vector<int> order;  ///< One for each axis, or empty for the density itself.

  /// Values at row-major points.
  [[nodiscard]] std::vector<double> values(std::span<const double> points) const;

  /// The bandwidth vector used at each point, row-major.
  [[nodiscard]] std::vector<double> bandwidths_at(std::span<const double> points) const;
};

}  // namespace lepski
