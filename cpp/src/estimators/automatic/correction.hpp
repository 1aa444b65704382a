// Corrects a start with whatever the pairwise comparisons find that it misses: a kernel estimate
// with a parametric start (Hjort and Glad 1995), but additive, and with a bandwidth for each place.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// The estimates start + K_h * (data - start) are compared over a grid of bandwidths around
/// `bandwidth`. The differences of neighbours on the bandwidth grid are then added to the start,
/// each shrunk at each place by its energy against its majorant. `freedom` grows by the trace of
/// that smoother, its effective number of parameters.
std::vector<double> corrected(std::vector<double> start, const Sample& part, const BinnedGrid& grid,
                              const Coordinates& bandwidth, const tuning::Refinement& constants,
                              double& freedom);

}  // namespace lepski::inline automatic
