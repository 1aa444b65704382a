// Subsets and copies of a sample that depend neither on the rows' order nor on their units.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline sample {

WeightedPoints points_at(const WeightedPoints& data, std::span<const std::size_t> indices);

/// Points `first`, `first + stride` and so on.
WeightedPoints every_nth(const WeightedPoints& data, std::size_t stride, std::size_t first);

/// The points of each group in an order that looks random, but is a function of the set alone.
Sample shuffled(Sample sample);

/// About `limit` points of a shuffled sample, or all of them if there are no more.
Sample thinned(const Sample& sample, std::size_t limit);

/// On each axis, the standard deviation or the normal law's equivalent of the quartile range,
/// whichever is the smaller that is positive.
std::vector<double> robust_scales(const Sample& sample);

/// The sample and its noise after x -> matrix x, for a row-major matrix.
Sample mapped(Sample sample, std::span<const double> matrix);

/// The sample, its noise and its bounds, with axis j in units of scales[j].
Sample in_units(Sample sample, std::span<const double> scales);
std::vector<Bounds> in_units(std::vector<Bounds> bounds, std::span<const double> scales);

}  // namespace lepski::inline sample
