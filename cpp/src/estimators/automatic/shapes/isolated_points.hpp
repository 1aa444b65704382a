// Kernels for rows too few and too far out to have a shape of their own.
#pragma once

#include <span>

#include "lepski/field.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline automatic {

/// Adds a normal kernel for each point, as wide as the gap to its neighbours, and with its weight
/// over `total_weight` as mass. `centre` and `deviations` describe the bulk of the data.
void add_isolated_points(Field& field, const WeightedPoints& isolated, double total_weight,
                         std::span<const double> centre, std::span<const double> deviations);

/// Adds a narrow kernel of one row's mass at each edge, since the next row may well fall just past
/// it. Axes with a rounding step need none.
void add_spill(Field& field, std::span<const Bounds> edges, std::span<const double> steps,
               double size);

}  // namespace lepski::inline automatic
