// Keeps a fit's mean and covariance within sampling error of the data's.
#pragma once

#include <vector>

#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// Multiplies spline coefficients by the quadratic nearest to 1 that brings each of their first and
/// second moments within `slack` standard errors of the sample's, with the noise taken out.
void match_moments(std::vector<double>& coefficients, const Sample& part, const BinnedGrid& grid,
                   double slack);

}  // namespace lepski::inline automatic
