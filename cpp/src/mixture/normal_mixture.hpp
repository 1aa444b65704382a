// Mixtures of normal laws in any dimension, fitted by accelerated EM.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "base/linear_algebra.hpp"
#include "lepski/matrix.hpp"

namespace lepski::inline mixture {

struct NormalComponent {
  double weight = 1.0;
  std::vector<double> mean;
  Matrix covariance;
};

/// A component's weight, mean and covariance hold this many numbers.
constexpr std::size_t normal_parameters(std::size_t dimension) {
  return (dimension + 1) * (dimension + 2) / 2;
}

/// The Cholesky factor of its covariance. Throws if rounding has left it none.
Matrix factor_of(const NormalComponent& component);

/// Its principal axes. A round component gets the coordinate axes, whatever rounding has done to
/// it.
Eigensystem principal_axes(const NormalComponent& component);

using NormalMixture = std::vector<NormalComponent>;

/// Points in coordinates where the data have about unit spread.
struct MixtureData {
  std::size_t dimension = 1;
  std::vector<double> points;  ///< Row-major.
  std::vector<double> rows;    ///< How many rows each point stands for.
  /// For noisy data: given the mixture's log-density at the points, overwrites `rows` with their
  /// expectation and returns the log-likelihood. Empty when the rows are known.
  std::function<double(std::span<const double> log_density, std::span<double> rows)> expect_rows;
  std::vector<double> noise_variance;  ///< On each axis, as a guide; empty for clean rows.
  std::vector<double> least_variance;  ///< On each axis; no component is narrower.
};

struct MixtureSettings {
  double parameter_cost = 0.0;      ///< Taken off the log-likelihood for each parameter.
  double temperature = 1.0;         ///< Of the weights that average the mixtures.
  double prior_rows = 0.0;          ///< Rows' worth of a round shape in each covariance.
  double tolerance = 0.0;           ///< The gain in log-likelihood at which EM stops.
  double progress_tolerance = 0.0;  ///< Added to it, as a share of the gain so far.
  std::size_t most_components = 1;
};

/// Grows mixtures by splitting their worst components, and averages them by penalised likelihood.
NormalMixture averaged_mixture(MixtureData data, const MixtureSettings& settings);

}  // namespace lepski::inline mixture
