// Periodic axes. Mixtures do not wrap, so the circle is cut where it is emptiest, and then mended.
#pragma once

#include <vector>

#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// Moves each periodic axis's bounds so that the seam is in its emptiest stretch, and wraps the
/// rows into them.
std::vector<Bounds> with_quiet_seams(Sample& sample, std::vector<Bounds> bounds);

/// Evens out the jump in the masses at each seam, over about a bandwidth.
void close_seams(std::vector<double>& masses, const BinnedGrid& grid, const Coordinates& bandwidth);

}  // namespace lepski::inline automatic
