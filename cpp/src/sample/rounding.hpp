// Finds values that were rounded, or heaped on preferred digits.
#pragma once

#include <vector>

#include "lepski/sample.hpp"
#include "sample/marginal.hpp"

namespace lepski::inline sample {

/// One entry for each axis, 0 where the values are continuous.
struct Rounding {
  std::vector<double> step;  ///< The spacing of the grid that the values lie on.
  /// The period of the coarsest comb in the values: the step, or the spacing of preferred digits,
  /// or the usual gap between unevenly spaced ties. Frequencies past pi / resolution show the
  /// recording, not the density.
  std::vector<double> resolution;
};

Rounding find_rounding(const Sample& sample);

/// The step of the grid that most of two or more values lie on, or 0.
double grid_step(const std::vector<Tally>& values);

}  // namespace lepski::inline sample
