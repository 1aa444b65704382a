// Frequency tables and histograms: a row with count c and weight w is c rows of weight w.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lepski/rows.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline summary {

/// Refuses counts that are negative, fractional, not finite, too large or wrong in number.
void check_counts(const Rows& rows);

/// How many rows a table stands for, those of no weight included.
std::uint64_t total_count(const Rows& rows);

/// One point for each row that has a count and a weight, with weights c w and c w^2.
WeightedPoints counted_points(const Rows& rows, std::span<const std::string> names);

/// Each row as often as its count says, with its weight if there are weights; and no more members.
WeightedPoints repeated_rows(const Rows& rows, std::span<const std::string> names);

/// Whether the weights are whole numbers on distinct nodes of an even grid, which may have gaps.
bool is_frequency_table(const Rows& rows);

}  // namespace lepski::inline summary
