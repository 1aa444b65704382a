// The mean of an outcome as a function of one or two covariates, as `regress` returns it.
#pragma once

#include <span>
#include <vector>

#include "lepski/intervals.hpp"
#include "lepski/matrix.hpp"

namespace lepski {

/// A covariate x is measured by u = asinh((x - centre) / scale). From u = lower to u = upper the
/// curve may bend, and beyond them it goes on straight.
struct CurveAxis {
  double centre = 0.0, scale = 1.0, lower = -1.0, upper = 1.0;
};

/// Plain data: a quadratic plus a cosine series, with a normal law for the coefficients. Points are
/// row-major, and a NaN gives NaN. Bad arguments throw std::invalid_argument.
struct Curve {
  std::vector<CurveAxis> axes;
  bool logistic = false;  ///< The series gives the log-odds of a yes/no outcome.
  std::vector<double> coefficients;
  Matrix covariance;

  [[nodiscard]] std::vector<double> predict(std::span<const double> points) const;

  /// It holds at each point singly, and on average over the points where the rows lie.
  [[nodiscard]] Intervals confidence_interval(std::span<const double> points,
                                              double level = 0.95) const;
};

}  // namespace lepski
