// Corrects a start with whatever the pairwise comparisons find that it misses.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// The estimates start + K_h * (data - start) are compared over a ladder of bandwidths around
/// `bandwidth`. The differences of neighbours on the ladder are then added to the start, each
/// shrunk at each place by its energy against its majorant. `caution` scales the majorants.
std::vector<double> corrected(std::vector<double> start, const Sample& part, const BinnedGrid& grid,
                              const Coordinates& bandwidth, double caution,
                              const tuning::Refinement& constants, double& freedom);

}  // namespace lepski::inline automatic
