// A sample's scales, and linear changes of its coordinates.
#pragma once

#include <span>
#include <vector>

#include "lepski/bounds.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline sample {

/// On each axis, the standard deviation or the normal law's equivalent of the quartile range,
/// whichever is the smaller that is positive.
std::vector<double> robust_scales(const Sample& sample);

/// The sample and its noise after x -> matrix x, for a row-major matrix.
Sample mapped(Sample sample, std::span<const double> matrix);

/// The sample, its noise and its bounds, with axis j in units of scales[j].
Sample in_units(Sample sample, std::span<const double> scales);
std::vector<Bounds> in_units(std::vector<Bounds> bounds, std::span<const double> scales);

}  // namespace lepski::inline sample
