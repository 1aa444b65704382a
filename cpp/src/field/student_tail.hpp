// The distribution function of Student's law, for blocks of points.
#pragma once

#include <span>
#include <vector>

#include "base/lanes.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

/// The law of V = T / sqrt(nu), for T with nu degrees of freedom.
///
/// With s = v / sqrt(1 + v^2), the variable (1 - s) / 2 is Beta(nu / 2, nu / 2). So for v >= 0,
/// P(V > v) is (1 + v^2)^(-nu / 2) times a series in 1 - s whose terms are all positive
/// (DLMF 8.17.8).
class StudentTail {
 public:
  explicit StudentTail(double degrees);

  /// P(V <= v), to a relative 1e-11 however small it is.
  [[nodiscard]] Lanes cdf(const Lanes& v) const;

  /// The inverse of that, to about 1e-6.
  [[nodiscard]] Lanes quantile(const Lanes& probability) const;

 private:
  double degrees_;
  std::vector<double> series_;  ///< From the highest power down.
};

/// Intervals, each turned so that it lies mostly below 0, where the cdf keeps its digits.
struct TurnedIntervals {
  Lanes sign, below, mass;

  TurnedIntervals(const StudentTail& law, const Lanes& lower, const Lanes& upper);
};

/// The mass of a mixture on the line to the left of a point.
class StudentLeftMass {
 public:
  /// With `sign` -1, of the mixture's mirror image. Only the mass inside `limits` counts.
  StudentLeftMass(const StudentMixture& mixture, double sign, const Bounds& limits);

  [[nodiscard]] double operator()(double x) const;

 private:
  StudentTail tail_;
  Bounds limits_;
  double cut_ = 0.0;  ///< What lies left of the limits.
  std::vector<Lanes> weights_, centres_, units_;
};

/// A mixture on the line with the components that nearly coincide made one, which keeps their mean
/// and variance. The margin of a forest shrinks severalfold, and its cdf moves by about 1e-4.
StudentMixture pooled_on_line(const StudentMixture& mixture);

/// The integral of a mixture on the line times (x - about)^order. From the order of the degrees of
/// freedom on, it is infinite or, if the order is odd, not a number.
double student_moment(const StudentMixture& mixture, int order, double about);

}  // namespace lepski::inline field
