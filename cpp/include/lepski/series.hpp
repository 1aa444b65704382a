// Weighted orthogonal series estimates on a box: Lepski (2016), Example 3.
#pragma once

#include "lepski/density.hpp"
#include "lepski/rows.hpp"
#include "lepski/series_options.hpp"

namespace lepski {

/// Selects N on each of one to three axes by the global L2 rule. A pair's auxiliary estimator has
/// the product of the pair's weights. The result reports the bandwidth 1 / t, where t is the
/// frequency of term N + 1/2. Throws std::invalid_argument for bad options or rows outside the box.
Density fit_series(const Rows& rows, const SeriesOptions& options);

}  // namespace lepski
