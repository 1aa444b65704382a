// Picks the estimator. Options have been checked, and `order` is the derivative to
// estimate on each axis, or empty for the density.
#pragma once

#include <span>

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline estimators {

Estimate estimate(const Sample& sample, const Options& options, std::span<const int> order);

}  // namespace lepski::inline estimators
