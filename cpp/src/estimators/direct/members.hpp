// Shares the rows out among the components of a normal mixture, and takes their noise off.
#pragma once

#include <span>
#include <vector>

#include "lepski/sample.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline direct {

/// The rows that one component explains under one noise law. Given the component, a row's X is
/// normal about its point in `data`. Noise that is not normal is taken at its first two moments.
struct Members {
  WeightedPoints data;
  Matrix uncertainty;  ///< The covariance of X about each point; zero without noise.
  /// Each row's squared Mahalanobis distance from the component, over the dimension.
  std::vector<double> remoteness;
};

/// The members of each component. A share of a row below `least_share` is dropped or raised to it,
/// in turn, which keeps the lists short and the sums unbiased.
std::vector<std::vector<Members>> share_rows(const Sample& sample, const NormalMixture& mixture,
                                             double least_share);

/// All of them in one list, with no uncertainty.
Members merged(std::span<const Members> lists);

/// The Cholesky factor of a covariance, whose diagonal is raised a little if it is singular.
Matrix factor_of(Matrix covariance);

}  // namespace lepski::inline direct
