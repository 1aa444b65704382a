// Integrals over a space too large for a grid, by importance sampling around the rows:
// int |f|^p is about sum_q |f(x_q)|^p / (count g(x_q)), for points x_q drawn from a density g.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/direct_sum.hpp"

namespace lepski::inline direct {

/// A quadrature rule that is unbiased, and accurate for sums of kernels at the rows.
struct Probes {
  std::vector<double> points;  ///< Row-major.
  std::vector<double> weights;

  /// The L_p norm of a function with these values at the points.
  [[nodiscard]] double norm(std::span<const double> values, double p) const;
};

/// Draws the same `count` points on every call, from an equal mixture of Gaussian kernel estimates:
/// one for each vector of standard deviations in `widths`. Points outside `bounds` weigh nothing.
Probes draw_probes(const Sample& sample, const std::vector<std::vector<double>>& widths,
                   std::span<const Bounds> bounds, std::size_t count);

}  // namespace lepski::inline direct
