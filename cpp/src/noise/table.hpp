// Characteristic functions held as values on nodes that thin out away from the origin.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/noise.hpp"

namespace lepski::inline noise {

inline constexpr std::size_t max_table_rank = 3;

/// A table without values, whose last node on each axis lies at `reach`.
TransformTable table_layout(std::size_t rank, std::size_t half, double knee, double reach);

/// How many nodes the table has.
std::size_t node_count(const TransformTable& table);

/// The nodes of one axis, ascending.
std::vector<double> axis_nodes(const TransformTable& table);

/// The nodes up to and including the origin, row-major. The others are their mirror images.
std::vector<double> leading_nodes(const TransformTable& table);

/// Sets the values from those at `leading_nodes`.
void fill_table(TransformTable& table, std::vector<std::complex<double>> leading);

/// Multiplies each of `values` by the cubic interpolant. Coordinate r of frequency i is
/// frequencies[r * values.size() + i], and they are overwritten.
void multiply_by_table(const TransformTable& table, std::span<double> frequencies,
                       std::span<std::complex<double>> values);

}  // namespace lepski::inline noise
