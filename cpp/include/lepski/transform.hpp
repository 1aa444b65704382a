// A change of scale on one column.
#pragma once

#include <vector>

#include "lepski/bounds.hpp"

namespace lepski {

/// A non-decreasing map from a column's values x to a latent axis z: the monotone rational
/// quadratic spline of Gregory and Delbourgo (1982), continued by straight lines. With no knots, z
/// = x.
///
/// A knot that is given twice with two values is a jump, and the latent mass between those values
/// is an atom at that knot. Two knots with one value bound a gap, which has no mass.
struct Transform {
  std::vector<double> knots, values;  ///< Both ascending.
  std::vector<double> slopes;         ///< dz/dx at each knot; positive.

  struct Image {
    double value, slope;
  };

  /// z and dz/dx. At a jump, their limits from above.
  [[nodiscard]] Image operator()(double x) const;

  /// The latent values that stand for x: one, or all those of a jump.
  [[nodiscard]] Bounds interval(double x) const;

  [[nodiscard]] double inverse(double z) const;

  [[nodiscard]] bool is_identity() const { return knots.empty(); }
};

}  // namespace lepski
