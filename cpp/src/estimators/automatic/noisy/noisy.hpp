// The default estimate under noise.
#pragma once

#include <span>

#include "estimators/automatic/calibrated.hpp"
#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// Noise adds on the data's own scale, so that is the only frame. It must be centred.
Estimate fit_noisy(Sample sample, const Options& options, std::span<const int> order,
                   const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
