// From rows to a cloud. Weights have been checked; values are checked here.
#pragma once

#include <span>
#include <string>

#include "lepski/cloud.hpp"
#include "lepski/rows.hpp"

namespace lepski {

/// One point for each row that carries weight, in order.
Cloud row_for_row(const Rows& rows, std::span<const std::string> names = {});

/// Row for row while that is cheap, and past three dimensions; else the centroids of fine cells.
Cloud summarise(const Rows& rows, std::span<const std::string> names = {});

/// The same in cells that do not depend on the range, so that other chunks share them.
Cloud summarise_chunk(const Rows& rows, std::span<const std::string> names = {});

/// Merges the points of chunks that were appended, unless they are few and row for row.
Cloud compacted(const Cloud& cloud);

}  // namespace lepski
