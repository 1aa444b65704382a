// Joining point sets, and checking one that comes from outside.
#pragma once

#include "lepski/weighted_points.hpp"

namespace lepski::inline sample {

/// Adds the points of `more`, and leaves the range and the count of rows alone.
void append_points(WeightedPoints& data, const WeightedPoints& more);

/// Adds the points of `more`, and widens the range.
void append(WeightedPoints& data, const WeightedPoints& more);

/// Refuses a point set whose arrays disagree, or hold what no rows could have given.
void check_points(const WeightedPoints& data);

}  // namespace lepski::inline sample
