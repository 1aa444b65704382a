// A few thousand of the rows, from which the cells are laid out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "lepski/lattice.hpp"
#include "lepski/rows.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline summary {

/// Coordinate j is x_j - sum_{k<j} slopes[j][k] (x_k - centre[k]). It follows a thin linear ridge.
struct Shear {
  Basis slopes{};
  Coordinates centre{};

  /// What is taken off x_axis.
  [[nodiscard]] double trend(const Coordinates& point, std::size_t axis) const {
    double sum = 0.0;
    for (std::size_t k = 0; k < axis; ++k) sum += slopes[axis][k] * (point[k] - centre[k]);
    return sum;
  }
};

struct Probe {
  Shear shear;
  /// Each sheared coordinate, ascending.
  std::array<std::vector<double>, max_lattice_dimension> columns;
};

/// Draws rows evenly through the array, in proportion to their weights. The draw is repeatable.
/// Where `rows` views a `data`, each draw is moved within its cell, lest the cells pass for peaks.
Probe draw_probe(const Rows& rows, const WeightedPoints* data);

}  // namespace lepski::inline summary
