// Highest-density regions.
#pragma once

#include <vector>

#include "law/law.hpp"

namespace lepski::inline law {

/// The atoms, and where FittedLaw::log_values reaches the logarithm of `threshold`. If every axis
/// is discrete, the atoms too must reach it.
struct LevelSet {
  double threshold = 0.0;
  std::vector<Bounds> pieces;  ///< In one dimension: closed intervals, in order.
};

/// The one with the highest threshold that holds this probability.
LevelSet smallest_set(const FittedLaw& law, double probability);

}  // namespace lepski::inline law
