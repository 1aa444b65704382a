// Puts the noise back on the fit, one axis at a time, and compares the result with the rows.
#pragma once

#include <functional>
#include <vector>

#include "lepski/bounds.hpp"
#include "lepski/intervals.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline inference {

using Cdf = std::function<double(double)>;

/// For the rows of one column, and the distribution function that was fitted to it.
NoiseCheck::Curve observed_and_expected(const Sample& sample, const Cdf& cdf, const Bounds& bounds);

/// Chi-square tests on each curve at several bin widths, joined by Bonferroni's bound.
NoiseCheck test_curves(std::vector<NoiseCheck::Curve> curves);

}  // namespace lepski::inline inference
