// The named rules on lattices.
#pragma once

#include <span>

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline rules {

/// The named rules with calibrated constants, or a fixed bandwidth, in one to three dimensions.
Estimate estimate_on_lattice(const Sample& sample, const Options& options,
                             std::span<const int> order);

}  // namespace lepski::inline rules
