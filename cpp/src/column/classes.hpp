// Rows that a discrete column sorts by the value of another.
#pragma once

#include <span>
#include <vector>

#include "column/column.hpp"

namespace lepski::inline column {

/// The rows at each level of a discrete column that is a step function of another, as a flag is of
/// an amount that is zero without it. No smooth law keeps such a relation. It is empty if there is
/// no such column with enough rows at every level. The rows must be distinct.
std::vector<WeightedPoints> separated_classes(const WeightedPoints& rows,
                                              std::span<const Column* const> columns);

}  // namespace lepski::inline column
