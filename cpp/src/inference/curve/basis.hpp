// The functions that a Curve is a sum of, and the lattice on which they are integrated.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lepski/bounds.hpp"
#include "lepski/curve.hpp"

namespace lepski::inline inference {

inline constexpr std::size_t max_covariates = 2;

inline constexpr std::size_t max_polynomials = 6;

/// A plane, the terms of second degree, and then products of cosines, slowest first. Cosines are
/// flat at both ends, and converge quickly once the polynomials supply the slopes there (Eubank and
/// Speckman 1990).
class CurveBasis {
 public:
  using Frequency = std::array<std::size_t, max_covariates>;

  explicit CurveBasis(std::vector<CurveAxis> axes);

  [[nodiscard]] const std::vector<CurveAxis>& axes() const { return axes_; }
  [[nodiscard]] std::size_t plane_terms() const { return 1 + axes_.size(); }
  [[nodiscard]] std::size_t polynomials() const { return 3 * axes_.size(); }
  [[nodiscard]] std::size_t size() const { return polynomials() + frequencies_.size(); }

  /// Of the cosines, in half turns over each axis.
  [[nodiscard]] const std::vector<Frequency>& frequencies() const { return frequencies_; }

  [[nodiscard]] std::array<double, max_polynomials> polynomials_at(
      std::span<const double> point) const;
  void evaluate(std::span<const double> point, std::span<double> values) const;

  /// Every function at every node of the lattice, row-major by node.
  [[nodiscard]] std::vector<double> on_nodes() const;
  [[nodiscard]] std::size_t nodes() const { return axes_.size() == 1 ? side_ : side_ * side_; }

  /// Adds to `masses` the weights that interpolate a function at `point` from the nodes, times
  /// `weight`. A point beyond the lattice is moved onto it.
  void deposit(std::span<const double> point, double weight, std::span<double> masses) const;

 private:
  /// From 0 to 1 along the axis.
  [[nodiscard]] double place(double x, std::size_t axis) const;

  std::vector<CurveAxis> axes_;
  std::vector<Bounds> ends_;  ///< Of each axis, as covariates over their scales.
  std::size_t side_;
  std::vector<Frequency> frequencies_;
};

/// The axis for a covariate with these quantiles, at `axis_levels`.
inline constexpr std::array<double, 5> axis_levels{0.001, 0.1, 0.5, 0.9, 0.999};
CurveAxis axis_for(std::span<const double> quantiles);

}  // namespace lepski::inline inference
