// The default estimate under noise.
#pragma once

#include <span>
#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// Noise adds on the data's own scale, so that is the only frame. It must be centred.
Estimate fit_noisy(Sample sample, const Options& options, std::span<const int> order,
                   const tuning::Refinement& constants);

/// The law of X among rows of like noise, and that noise's width on each axis.
struct StratumLaw {
  Estimate estimate;
  std::vector<double> widths;
};

/// For rows under centred noise that do not share one law.
std::vector<StratumLaw> laws_by_noise(const Sample& sample, const Options& options);

}  // namespace lepski::inline automatic
