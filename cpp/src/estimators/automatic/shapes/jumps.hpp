// Finds jumps inside the support, which any kernel would blur.
#pragma once

#include <vector>

#include "lepski/weighted_points.hpp"

namespace lepski::inline automatic {

/// For clean, ascending rows on a line, known to this `resolution`: where their density jumps,
/// ascending.
std::vector<double> find_jumps(const WeightedPoints& rows, double resolution);

}  // namespace lepski::inline automatic
