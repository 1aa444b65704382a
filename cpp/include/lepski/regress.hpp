// Regression on covariates that are measured with noise.
#pragma once

#include <span>

#include "lepski/curve.hpp"
#include "lepski/noise.hpp"
#include "lepski/posterior.hpp"
#include "lepski/rows.hpp"

namespace lepski {

// Each estimates E[y | the true x], for one or two covariates, where the noise says nothing of y.
// Outcomes that are all 0 or 1 get a probability. A row whose outcome is NaN is left out. Bad input
// throws std::invalid_argument.

Curve regress(const Rows& x, std::span<const double> y, const Noise& noise = {});

/// For any other noise, and for covariates with gaps.
Curve regress(const Posterior& x, std::span<const double> y);

}  // namespace lepski
