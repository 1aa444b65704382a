// Estimation without a grid.
#pragma once

#include <span>

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline direct {

/// Every calibrated rule past three dimensions.
Estimate estimate_directly(const Sample& sample, const Options& options,
                           std::span<const int> order);

}  // namespace lepski::inline direct
