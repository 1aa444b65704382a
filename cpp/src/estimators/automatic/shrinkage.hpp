// Shrinks the start towards the kernel estimate, as Olkin and Spiegelman (1987) do, but locally.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "estimators/automatic/start/start.hpp"
#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// If the two err independently, the best share for the kernel estimate is the start's variance
/// over their squared difference. Both are measured in a window about each node.
std::vector<double> shrunk_to_kernel_estimate(Start start, const BinnedGrid& grid,
                                              const Coordinates& bandwidth,
                                              const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
