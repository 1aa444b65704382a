// The scale on which a column is tame: without poles, power tails or strong skew.
#pragma once

#include "column/column.hpp"
#include "lepski/transform.hpp"

namespace lepski::inline column {

struct Scale {
  Transform transform;  ///< The identity if no other scale is clearly tamer.
  double gain = 0.0;    ///< In a normal law's log-likelihood, for each row.
};

/// A logarithm from either end of the rows, or from both where they have two poles, or Johnson's
/// asinh((x - a) / b) about their median. It is linear past the rows, so that a fit's tails cannot
/// run away with its moments.
Scale tame_scale(const Column& column, const Bounds& bounds);

/// The same points on the transform's latent axis.
WeightedPoints transformed(WeightedPoints column, const Transform& transform);

}  // namespace lepski::inline column
