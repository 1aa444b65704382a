// Extents cannot describe sheared cells, and their bare centroids would pass for structure. So they
// are replaced by points that are scattered through them as rows would be.
#pragma once

#include "lepski/weighted_points.hpp"
#include "summary/probe.hpp"

namespace lepski::inline summary {

/// The extents of `centroids` are in sheared coordinates, and `range` bounds the result. Each cell
/// keeps its weight and its mean. Each new point counts as one row, since that is the sampling
/// error that its place has, so the effective number of rows can fall to about `points`.
WeightedPoints scattered(const WeightedPoints& centroids, const Shear& shear,
                         const WeightedPoints& range, double points);

}  // namespace lepski::inline summary
