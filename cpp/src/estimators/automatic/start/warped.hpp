// Normal clusters that are bent, skewed and heavy-tailed, in two and three dimensions.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/lattice.hpp"

namespace lepski::inline automatic {

/// With z = matrix x - shift and w_j = z_j - sum_{k<j} bend[j][k] (z_k^2 - 1), the w_j are
/// independent, each with Johnson's S_U law. That is, y(w) is standard normal, where y(0) = 0 and
/// 1 / y'(w)^2 = (1 + skew w)^2 + (tail w)^2. The family holds the normal and lognormal laws as
/// limits, and comes close to gamma and Student laws.
struct WarpedComponent {
  double log_weight = 0.0;
  Coordinates shift{};
  Basis matrix{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Basis bend{};
  Coordinates skew{}, log_tail{};
  Coordinates sharpening{1, 1, 1};  ///< Multiplies w; not a parameter.

  /// The parameters, in the order of their scores. Those from `first_shape` on are the bends, the
  /// skews and then the tails.
  [[nodiscard]] std::vector<double*> parameters(std::size_t dimension);
  static constexpr std::size_t first_shape(std::size_t dimension) {
    return 1 + dimension + dimension * dimension;
  }
  static constexpr std::size_t parameter_count(std::size_t dimension) {
    return first_shape(dimension) + dimension * (dimension + 3) / 2;
  }
};

/// Weights are exp(log_weight).
using WarpedMixture = std::vector<WarpedComponent>;

/// Points as one array for each axis.
struct Columns {
  std::size_t dimension = 2, count = 0;
  std::array<const double*, max_lattice_dimension> values{};
};

/// Adds the cluster's weighted density at the points to `density`.
void add_density(const WarpedComponent& cluster, const Columns& points, double* density);

/// Writes the weighted density's derivative in each parameter, times `factors`, in rows of
/// points.count.
void write_derivatives(const WarpedComponent& cluster, const Columns& points, const double* factors,
                       double* rows);

}  // namespace lepski::inline automatic
