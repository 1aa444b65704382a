// Periodic axes. Mixtures do not wrap, so the circle is cut where it is emptiest, and then mended.
#pragma once

#include <vector>

#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// Moves each periodic axis's bounds so that the periodic cut is in its emptiest stretch, and wraps
/// the rows into them.
std::vector<Bounds> with_quiet_cuts(Sample& sample, std::vector<Bounds> bounds);

/// Evens out the jump in the masses at each periodic cut, over about a bandwidth.
void close_cuts(std::vector<double>& masses, const BinnedGrid& grid, const Coordinates& bandwidth);

}  // namespace lepski::inline automatic
