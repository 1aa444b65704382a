// Hedges against a fitted curve's own errors, with the plain kernel estimate and with a blur.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "estimators/automatic/start/start.hpp"
#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// If the two err independently, the best share for the kernel estimate is the start's variance
/// over their squared difference. Both are measured in a window about each node.
std::vector<double> hedged(Start start, const BinnedGrid& grid, const Coordinates& bandwidth,
                           const tuning::Refinement& constants);

/// Mixes in a few rows' worth of the masses' own blur. A fitted curve can end more sharply than so
/// few rows warrant, and a new row just past its end must not seem impossible. Rows that the
/// masses already find all but impossible get bumps of their own.
std::vector<double> widened(std::vector<double> masses, const BinnedGrid& grid,
                            const Coordinates& bandwidth, const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
