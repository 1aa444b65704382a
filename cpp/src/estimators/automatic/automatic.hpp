// The default estimator, with its constants open to the calibration script.
#pragma once

#include <span>

#include "estimators/automatic/calibrated.hpp"
#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

Estimate refine(Sample sample, const Options& options, std::span<const int> order,
                const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
