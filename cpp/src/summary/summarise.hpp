// From rows to a point set. Weights and counts have been checked; values are checked here.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lepski/rows.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline summary {

/// Whether rows that are merged into cells also fill WeightedPoints::columns, at a pass for each.
enum class Columns : std::uint8_t { skip, keep };

/// One point for each row that carries weight, in order, repeated as its count says.
WeightedPoints row_for_row(const Rows& rows, std::span<const std::string> names = {});

/// Row for row while that is cheap, and past three dimensions. Else one column's distinct values
/// if they are few, or the centroids of fine cells.
WeightedPoints summarise(const Rows& rows, std::span<const std::string> names = {},
                         Columns columns = Columns::skip);

/// The same with its columns, in cells that other chunks share as they do not depend on the range.
WeightedPoints summarise_chunk(const Rows& rows, std::span<const std::string> names = {});

/// Merges the points of chunks that were appended, unless they are few and row for row. Past three
/// dimensions it samples them.
WeightedPoints compacted(const WeightedPoints& data, Columns columns = Columns::skip);

}  // namespace lepski::inline summary
