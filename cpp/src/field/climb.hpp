// Ascent to the local maxima of a function, without its derivatives.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lepski/matrix.hpp"

namespace lepski::inline field {

/// Values at row-major points.
using Heights = std::function<std::vector<double>(std::span<const double>)>;

struct Hill {
  std::vector<double> top;
  double height = 0.0, mass = 0.0;
  Matrix frame;  ///< Its columns are steps over which the function changes little.
};

/// Moves each top to the maximum above it, or as far as `most_rounds` take it. All climb together,
/// because a call of `function` can cost far more than one point does.
void climb(std::span<Hill> hills, const Heights& function, int most_rounds = 400);

}  // namespace lepski::inline field
