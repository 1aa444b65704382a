// Weighted orthogonal series estimates on a box: Lepski (2016), Example 3.
#pragma once

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"
#include "lepski/series_options.hpp"

namespace lepski::inline series {

/// The sample is one group of clean rows, in at most three dimensions.
Estimate estimate_series(const Sample& sample, const SeriesOptions& options);

}  // namespace lepski::inline series
