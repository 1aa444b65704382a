// A bagged forest of Student mixtures, in any dimension.
#pragma once

#include <cstddef>
#include <vector>

#include "lepski/field.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline mixture {

struct ForestEffort {
  std::size_t trees = 12;             ///< Rounded up to a multiple of 3.
  std::size_t most_components = 512;  ///< In each tree.
};

/// The trees at one depth.
struct ForestLevel {
  StudentMixture mixture;  ///< Their average, of mass 1.
  /// At each point, the log-density of the average of the trees that did not see it.
  std::vector<double> held_out;
};

/// Each tree sees two thirds of the points. It starts from one component, and at each level splits
/// its components in two and takes a few EM steps. Growth ends once the held-out likelihood falls.
///
/// There is at least one level. The bags and the splits depend only on the points' order, so
/// forests on two scales of the same rows can be compared point by point.
std::vector<ForestLevel> grow_forest(const WeightedPoints& rows, const ForestEffort& effort);

}  // namespace lepski::inline mixture
