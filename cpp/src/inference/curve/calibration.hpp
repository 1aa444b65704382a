// Regression calibration: if E[y | X] = m(X), then E[y | Z] = E[m(X) | Z]. So the outcome is
// regressed on the posterior means of a basis, as in the structural splines of Carroll, Maca and
// Ruppert (1999), by quasi-likelihood. Nothing is assumed of the outcome's law about its mean.
#pragma once

#include <span>

#include "inference/curve/basis.hpp"
#include "inference/curve/design.hpp"
#include "lepski/curve.hpp"

namespace lepski::inline inference {

/// `prior_rows` is how many rows the covariates' law was estimated from. Refuses outcomes that are
/// too few or all alike.
Curve calibrated_curve(const CurveBasis& basis, std::span<const Stratum> strata, double prior_rows);

}  // namespace lepski::inline inference
