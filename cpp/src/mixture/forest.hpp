// A bagged forest of Student mixtures, in any dimension.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/field.hpp"
#include "lepski/sample.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline mixture {

struct ForestEffort {
  std::size_t trees = 12;             ///< A multiple of 4 or 3; others are rounded up.
  std::size_t most_components = 512;  ///< In each tree.
};

/// The trees at one depth.
struct ForestLevel {
  StudentMixture mixture;  ///< Their average, of mass 1.
  /// At each point, the log-density of the average of the trees that did not see it.
  std::vector<double> held_out;
};

/// Each tree sees three quarters or two thirds of the points. It starts from one component, and at
/// each level splits its components in two and takes a few EM steps. Growth ends once the held-out
/// likelihood falls.
///
/// There is at least one level. The bags and the splits depend only on the points' order, so
/// forests on two scales of the same rows can be compared point by point.
std::vector<ForestLevel> grow_forest(const WeightedPoints& rows, const ForestEffort& effort);

/// The same under noise. The mixtures are for the true rows, and the held-out log-densities are
/// those of the rows as observed, one group after another. A NaN is a cell that was not observed.
///
/// The mixtures are scored as wrapped on any periodic `bounds`, within which the rows lie. EM takes
/// those for plain bounds, so they should cut each circle where it is emptiest.
std::vector<ForestLevel> grow_forest(const Sample& sample, const ForestEffort& effort,
                                     std::span<const Bounds> bounds = {});

}  // namespace lepski::inline mixture
