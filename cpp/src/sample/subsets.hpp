// Subsets of a sample. The random ones depend neither on the rows' order nor on their units.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "lepski/sample.hpp"

namespace lepski::inline sample {

/// Sets `lower` and `upper` to the range of the points.
void measure_range(WeightedPoints& data);

WeightedPoints points_at(const WeightedPoints& data, std::span<const std::size_t> indices);

/// Points `first`, `first + stride` and so on.
WeightedPoints every_nth(const WeightedPoints& data, std::size_t stride, std::size_t first);

/// The points of each group in an order that looks random, but is a function of the set alone.
Sample shuffled(Sample sample);

/// About `limit` points of a shuffled sample, or all of them if there are no more.
Sample thinned(const Sample& sample, std::size_t limit);

/// A share of the rows that one point stands for.
struct Pick {
  std::size_t group = 0;
  std::size_t index = 0;
  double share = 1.0;
};

std::vector<Pick> every_point(const Sample& sample);

/// Groups that are left with no point are dropped, so the result may have none.
Sample subset(const Sample& sample, std::span<const Pick> picks);

/// Two independent halves. The rows that a point stands for are thinned
/// binomially, and the points are visited in sorted order, so the rows' own order does not matter.
/// Throws std::invalid_argument with fewer than two rows.
std::array<Sample, 2> split_in_half(const Sample& sample, std::uint64_t seed = 1603'03934);

/// Multiplies each point's weight by `factor(point)`, and drops the points and groups left with
/// none. The result may have no groups.
Sample reweighted(const Sample& sample,
                  const std::function<double(std::span<const double>)>& factor);

}  // namespace lepski::inline sample
