// What a summary is made from.
#pragma once

#include "lepski/rows.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline summary {

/// Rows without counts, or the points of a point set, which bring their own squared weights and
/// extents.
struct Source {
  Rows rows;
  const WeightedPoints* data = nullptr;  ///< The point set that `rows` views in full, if any.

  /// Whether some points are centroids, and so not values of any row.
  [[nodiscard]] bool merged() const { return data != nullptr && !data->cell.empty(); }
};

inline Source source_of(const WeightedPoints& data) {
  Rows rows(data.points, data.dimension);
  rows.weights = data.weights;
  return {rows, &data};
}

}  // namespace lepski::inline summary
