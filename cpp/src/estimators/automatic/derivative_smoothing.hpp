// Selects a derivative's smoothing for its own order.
#pragma once

#include <span>
#include <vector>

#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// Differentiation amplifies whatever a fit has at frequencies where the rows show nothing.
/// Lepski's global rule, in the L2 norm of this derivative, picks the bandwidth h below which that
/// begins. The result is K_h * f + trust (f - K_h * f), since a start that the rows accepted is
/// still the best guess there. `bandwidth` is the density's own.
std::vector<double> smoothed_for_order(std::vector<double> masses, const BinnedGrid& grid,
                                       const Coordinates& bandwidth, std::span<const int> order,
                                       double trust);

}  // namespace lepski::inline automatic
