// Summarised rows together with the noise that they carry: the input of every rule.
#pragma once

#include <cstddef>
#include <vector>

#include "lepski/noise.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski {

/// Rows that share one noise law.
struct Group {
  WeightedPoints data;
  Noise noise;
};

/// One group, or several when the noise differs from row to row. No group is empty.
struct Sample {
  std::vector<Group> groups;

  [[nodiscard]] std::size_t dimension() const { return groups.front().data.dimension; }
};

}  // namespace lepski
