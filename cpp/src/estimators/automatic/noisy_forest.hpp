// The default estimate of more than three columns, when some carry noise.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// Noise adds on a column's own scale, so only the exact columns change from frame to frame. The
/// forests are stacked by the likelihood of the rows as observed. The noise must be centred.
Estimate fit_noisy_forests(Sample sample, const std::vector<Bounds>& bounds,
                           const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
