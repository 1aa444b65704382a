// The procedures of the papers, with their own constants.
#pragma once

#include <span>

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline printed {

/// constants = theory.
Estimate estimate_as_printed(const Sample& sample, const Options& options,
                             std::span<const int> order);

}  // namespace lepski::inline printed
