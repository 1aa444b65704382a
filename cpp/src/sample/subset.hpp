// Takes some of a sample's rows.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/sample.hpp"

namespace lepski::inline sample {

/// A share of the rows that one point stands for.
struct Pick {
  std::size_t group = 0;
  std::size_t index = 0;
  double share = 1.0;
};

std::vector<Pick> every_point(const Sample& sample);

/// Groups that are left with no point are dropped, so the result may have none.
Sample subset(const Sample& sample, std::span<const Pick> picks);

/// Two independent halves, by a fixed seed. The rows that a point stands for are thinned
/// binomially, and the points are visited in sorted order, so the rows' own order does not matter.
/// Throws std::invalid_argument with fewer than two rows.
std::array<Sample, 2> split_in_half(const Sample& sample);

}  // namespace lepski::inline sample
