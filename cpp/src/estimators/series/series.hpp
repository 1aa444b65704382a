// Weighted orthogonal series estimates on a box: Lepski (2016), Example 3. The estimate is
// sum_k weight_k c_k phi_k(x), where c_k is the mean of the basis function phi_k over the rows.
#pragma once

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"
#include "lepski/series_options.hpp"

namespace lepski::inline series {

/// The sample is one group of clean rows, in at most three dimensions.
Estimate estimate_series(const Sample& sample, const SeriesOptions& options);

}  // namespace lepski::inline series
