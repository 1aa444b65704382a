// One axis of one piece of a field. Aligned patches and diagonal blobs are products of these.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "base/separable.hpp"
#include "lepski/field.hpp"

namespace lepski {

inline constexpr int max_moment_order = 8;

/// In standard deviations. Past it a normal density is below 3e-18 of its peak.
inline constexpr double normal_reach = 9.0;

/// The part of `bounds` inside `window`; periodic if `bounds` is.
Bounds intersection(const Bounds& bounds, const Bounds& window);

inline bool is_open(const Bounds& bounds) {
  return std::isinf(bounds.lower) && std::isinf(bounds.upper);
}

/// Finite, and within the bounds or on them.
inline bool is_inside(const Bounds& bounds, double x) {
  return std::isfinite(x) && x >= bounds.lower && x <= bounds.upper;
}

/// x moved by whole periods into periodic bounds; else x.
double wrapped(double x, const Bounds& bounds);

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

/// A normal density that is cut at its bounds, or wrapped around them.
struct NormalAxis {
  double centre, deviation;
  Bounds bounds;

  /// Along one axis of one blob.
  static NormalAxis of(const Blobs& blobs, std::size_t blob, std::size_t axis,
                       const Bounds& bounds);

  /// At a point inside the bounds.
  [[nodiscard]] double log_value(double x) const;

  [[nodiscard]] double mass(const Bounds& window = {}) const;

  /// The integral of the density times (x - about)^power.
  [[nodiscard]] double moment(int power, double about) const;
};

/// P(lower < N(0, 1) < upper), to a small relative error in either tail.
double normal_mass(double lower, double upper);

/// The quantile of N(0, 1) cut to [lower, upper].
double normal_quantile(double probability, double lower, double upper);

/// The upper median of a non-empty list.
double median_of(std::vector<double> values);

/// The median on each axis of row-major points; zeros if there are none.
std::vector<double> median_point(std::span<const double> points, std::size_t dimension);

/// How far bandwidths that act along the rows of `rotation` reach along each of the data's axes.
std::vector<double> along_data_axes(const std::vector<double>& bandwidth, const Matrix& rotation);

bool is_diagonal(const Matrix& matrix);
double row_norm(const Matrix& matrix, std::size_t row);

/// Sums `axis` out of a row-major array with these weights, which leaves that axis one entry long.
std::vector<double> contracted(std::span<const double> values, const Shape& shape, std::size_t axis,
                               std::span<const double> weights);

/// sum values[i, j, k] factors[0][i] factors[1][j] factors[2][k], over the patch's own axes.
double contracted(const Patch& patch, const AxisFactors& factors);

}  // namespace lepski
