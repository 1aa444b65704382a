// The default estimator past three dimensions.
#pragma once

#include "lepski/estimate.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline direct {

/// A proper density made of normal kernels. A normal mixture gives the rows their local frames.
/// Within each component, pairwise comparisons choose a point on the path that leads from that
/// normal law to a kernel estimate with the same mean and covariance.
Estimate estimate_by_kernels(const Sample& sample, const Options& options);

}  // namespace lepski::inline direct
