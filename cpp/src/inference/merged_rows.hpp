// A large sample is kept as the centroids of cells. That is harmless under a kernel, but a sharp
// cut or a finer look must know that each centroid stands for rows spread over its cell.
#pragma once

#include <cstddef>
#include <span>

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline inference {

/// Whether x is one of the values that hold mass of their own on an axis.
bool is_column_atom(const Estimate& estimate, std::size_t axis, double x);

/// Whether the point is an atom, or its value on this axis is one of that column.
bool is_on_atom(const Estimate& estimate, std::span<const double> point, std::size_t axis);

/// The share of one point's rows that lie at or below `limit` on an axis. Lone rows, atoms and
/// rounded values are not spread.
double share_below(const WeightedPoints& data, std::size_t index, std::size_t axis, double limit,
                   const Estimate& estimate);

/// The sample on some of its axes. Cells that line up would pile into a comb there, so their rows
/// are spread out and summarised anew.
Sample marginal_rows(const Sample& sample, std::span<const std::size_t> axes,
                     const Estimate& estimate);

}  // namespace lepski::inline inference
