// One axis of a kernel. A diagonal kernel is a product of these.
#pragma once

#include <cstddef>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// In standard deviations. Past it a normal density is below 3e-18 of its peak.
inline constexpr double normal_reach = 9.0;

/// A normal density that is cut at its bounds, or wrapped around them.
struct NormalAxis {
  double centre, deviation;
  Bounds bounds;

  /// Along one axis of one kernel.
  static NormalAxis of(const NormalKernels& kernels, std::size_t kernel, std::size_t axis,
                       const Bounds& bounds);

  /// At a point inside the bounds.
  [[nodiscard]] double log_value(double x) const;

  [[nodiscard]] double mass(const Bounds& window = {}) const;

  /// The integral of the density times (x - about)^power.
  [[nodiscard]] double moment(int power, double about) const;
};

/// The density of N(0, 1).
double normal_height(double z);

/// P(lower < N(0, 1) < upper), to a small relative error in either tail.
double normal_mass(double lower, double upper);

/// The quantile of N(0, 1) cut to [lower, upper].
double normal_quantile(double probability, double lower, double upper);

}  // namespace lepski::inline field
