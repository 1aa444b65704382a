// The binned summary of some rows: all that later stages know of the data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lepski {

/// Weighted points. A small sample is kept row for row. A large one is reduced to the centroids of
/// cells that are far finer than any useful bandwidth, so a lone row or a rounded value keeps its
/// exact place, and no later stage depends on where the cells were.
struct WeightedPoints {
  std::size_t dimension = 1;
  std::vector<double> points;           ///< Row-major, `dimension` values to a point.
  std::vector<double> weights;          ///< Sum of w over the rows in each point; positive.
  std::vector<double> squared_weights;  ///< Sum of w^2. With no weights, both count the rows.
  std::vector<double> lower, upper;     ///< The exact range of the rows on each axis.
  std::uint64_t rows = 0;               ///< How many rows the points stand for.
  /// On each axis, the width of the finest cells that averaged distinct values, or 0 if none did.
  /// Empty for a point set that is row for row.
  std::vector<double> cell;
  /// Row-major like the points: the width about each over which its rows lie, or 0 for an exact
  /// value. Empty when all are exact. Whatever rescales or turns the points must clear it.
  std::vector<double> extents;
  /// Where rows of several columns were merged into cells: each column on its own, in far finer
  /// cells. Else empty. Whatever moves, drops or reweights the points must clear it.
  std::vector<WeightedPoints> columns{};

  [[nodiscard]] std::size_t size() const { return weights.size(); }
  [[nodiscard]] std::span<const double> point(std::size_t index) const {
    return {points.data() + index * dimension, dimension};
  }
};

}  // namespace lepski
