// The named rules on lattices.
#pragma once

#include <span>
#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline rules {

/// The named rules with calibrated constants, or a fixed bandwidth, in one to three dimensions.
Estimate estimate_on_lattice(const Sample& sample, const Options& options,
                             std::span<const int> order);

/// The global rule's choice alone. Where no lattice can hold the options' candidates, it searches
/// its own bandwidth grid, on a lattice that it can fold.
std::vector<double> global_bandwidth(const Sample& sample, const Options& options);

}  // namespace lepski::inline rules
