// From rows to a point set. Weights have been checked; values are checked here.
#pragma once

#include <span>
#include <string>

#include "lepski/rows.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline summary {

/// One point for each row that carries weight, in order.
WeightedPoints row_for_row(const Rows& rows, std::span<const std::string> names = {});

/// Row for row while that is cheap, and past three dimensions; else the centroids of fine cells.
WeightedPoints summarise(const Rows& rows, std::span<const std::string> names = {});

/// The same in cells that do not depend on the range, so that other chunks share them.
WeightedPoints summarise_chunk(const Rows& rows, std::span<const std::string> names = {});

/// Merges the points of chunks that were appended, unless they are few and row for row.
WeightedPoints compacted(const WeightedPoints& data);

}  // namespace lepski::inline summary
