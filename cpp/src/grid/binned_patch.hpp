// From masses on a binned grid to a spline.
#pragma once

#include <span>
#include <vector>

#include "grid/binned_grid.hpp"
#include "lepski/field.hpp"

namespace lepski::inline grid {

/// Spline coefficients that sum to 1: the convolution with B is undone twice, for binning and for
/// evaluation, and the masses fade to nothing before an open end of the lattice.
std::vector<double> sharpened(std::vector<double> masses, const BinnedGrid& grid);

/// The patch with this mass, differentiated along the data's axes if `order` is not empty.
Patch to_patch(std::vector<double> coefficients, const BinnedGrid& grid, double mass,
               std::span<const int> order);

}  // namespace lepski::inline grid
