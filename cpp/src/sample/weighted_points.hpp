// Joining and projecting point sets, and checking one that comes from outside.
#pragma once

#include <cstddef>
#include <span>

#include "lepski/weighted_points.hpp"

namespace lepski::inline sample {

/// Adds the points of `more`, and leaves the range and the count of rows alone.
void append_points(WeightedPoints& data, const WeightedPoints& more);

/// The same rows with only these axes. One axis comes from `columns`, where they are kept.
WeightedPoints projected(const WeightedPoints& data, std::span<const std::size_t> axes);

/// Adds the points of `more`, and widens the range. `columns` are kept if both sides can give them.
void append(WeightedPoints& data, const WeightedPoints& more);

/// Refuses a point set whose arrays disagree, or hold what no rows could have given.
void check_points(const WeightedPoints& data);

}  // namespace lepski::inline sample
