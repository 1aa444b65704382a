// Turns a direct sum into the estimate that a rule hands back.
#pragma once

#include "lepski/estimate.hpp"

namespace lepski::inline direct {

/// Completes `estimate` with the sum as its raw estimate. Past three dimensions no grid can hold
/// that estimate's projection onto densities, so a proper density stands in for it: without noise
/// the Gaussian kernel estimate that smooths alike, and with noise the default fit.
Estimate finish_direct_estimate(Estimate estimate, DirectSum sum);

}  // namespace lepski::inline direct
