// The default estimator, with its constants open to the calibration script.
#pragma once

#include <span>

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"
#include "tuning/refinement.hpp"

namespace lepski {

Estimate refine(Sample sample, const Options& options, std::span<const int> order,
                const tuning::Refinement& constants);

}  // namespace lepski
