// Spreads centroids back over their cells. To a grid that is finer than the cells, bare centroids
// would look like a comb, and every rule would take its teeth for signal.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/weighted_points.hpp"

namespace lepski::inline sample {

struct Pieces {
  std::vector<double> points, extents;  ///< As in WeightedPoints.
  std::vector<std::size_t> parents;     ///< The point that each is a piece of.
  std::vector<double> shares;           ///< Of that point's rows.

  /// An amount for each piece, from one for each point.
  [[nodiscard]] std::vector<double> shared(std::span<const double> amounts) const;
};

/// Cuts each point that is wider than `limits` into equal pieces, or gives none if no point is.
/// `limits` is row-major like the points, or has one entry for each axis.
Pieces cut_into_pieces(const WeightedPoints& data, std::span<const double> limits);

}  // namespace lepski::inline sample
