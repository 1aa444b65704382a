// The default estimate of two or more clean columns.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline automatic {

/// Each column is first fitted alone. Lattices and forests are then fitted to all, on the columns'
/// own scales, on tame ones and on normal scores, and are stacked.
Estimate fit_jointly(const WeightedPoints& given, const std::vector<Bounds>& bounds,
                     const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
