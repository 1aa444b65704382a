// Plain passes over the caller's rows, in whatever layout they have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lepski/rows.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline sample {

/// Rows with a smaller weight count as absent, because its square would underflow.
inline constexpr double least_weight = 1e-140;

/// Larger values are refused, so that their squares can be summed.
inline constexpr double largest_value = 1e100;

/// Refuses too few rows, and too many columns.
void check_shape(std::uint64_t rows, std::size_t dimension);

Rows slice(Rows rows, std::size_t first, std::size_t count);

Rows column_of(Rows rows, std::size_t axis);

/// Writes the rows to `out`, row-major.
void copy_rows(const Rows& rows, double* out);

/// Appends the chosen rows to `points`, row-major.
void append_rows(const Rows& rows, std::span<const std::size_t> chosen,
                 std::vector<double>& points);

/// Refuses weights that are negative, not finite or wrong in number. 1 without weights.
double largest_weight(const Rows& rows);

/// A point set without points that has the range and the number of the rows that carry weight.
/// Refuses a value that is not finite, and names its row.
WeightedPoints scan(const Rows& rows, std::span<const std::string> names = {});

/// The points and the weights (if any), but not the counts, of the rows with each label, in their
/// order.
std::vector<WeightedPoints> split_rows(const Rows& rows, std::span<const std::uint16_t> labels,
                                       std::size_t label_count);

}  // namespace lepski::inline sample
