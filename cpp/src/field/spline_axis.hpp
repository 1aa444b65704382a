// One axis of an aligned patch, which is a product of these.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "base/separable.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

/// The nodes that matter at one point, and their weights. All weights are zero past the reach.
struct Taps {
  std::array<std::size_t, 4> nodes{};
  std::array<double, 4> weights{};
};

/// At a fractional index into `length` nodes.
Taps taps_at(double index, std::size_t length, bool periodic);

/// The B-splines along one axis of an aligned patch.
struct SplineAxis {
  double origin, step;
  std::size_t length;
  Bounds limits;

  SplineAxis(const Patch& patch, std::size_t axis, const Bounds& bounds);

  [[nodiscard]] Taps taps(double x) const;

  /// For each node, the integral over `window` of its B-spline times ((x - centre) / unit)^power.
  [[nodiscard]] std::vector<double> integrals(const Bounds& window = {}, int power = 0,
                                              double centre = 0.0, double unit = 1.0) const;
};

/// Sums `axis` out of a row-major array with these weights, which leaves that axis one entry long.
std::vector<double> contracted(std::span<const double> values, const Shape& shape, std::size_t axis,
                               std::span<const double> weights);

/// sum values[i, j, k] factors[0][i] factors[1][j] factors[2][k], over the patch's own axes.
double contracted(const Patch& patch, const AxisFactors& factors);

}  // namespace lepski::inline field
