// The entry point of each engine. Options have been checked, and `order` is the derivative to
// estimate on each axis, or empty for the density.
#pragma once

#include <span>

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// Hands the work to one of the engines below.
Estimate estimate(const Sample& sample, const Options& options, std::span<const int> order);

/// rule = automatic, in one to three dimensions.
Estimate estimate_automatically(const Sample& sample, const Options& options,
                                std::span<const int> order);

/// The named rules with calibrated constants, or a fixed bandwidth, in one to three dimensions.
Estimate estimate_on_lattice(const Sample& sample, const Options& options,
                             std::span<const int> order);

/// Every calibrated rule past three dimensions.
Estimate estimate_directly(const Sample& sample, const Options& options,
                           std::span<const int> order);

/// constants = theory.
Estimate estimate_as_printed(const Sample& sample, const Options& options,
                             std::span<const int> order);

}  // namespace lepski
