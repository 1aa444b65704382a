// The EM algorithm for a normal mixture of a given size.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mixture/normal_mixture.hpp"

namespace lepski::inline mixture {

/// A normal log-density is linear in the features 1, x_j and x_j x_k, and their sums are all that
/// the update needs. So both halves of a step are plain matrix products, in any dimension.
class MixtureEm {
 public:
  MixtureEm(MixtureData data, const MixtureSettings& settings);

  /// Moves `mixture` to a nearby maximum, and returns its log-likelihood. It gives up early on one
  /// that will clearly stay below `to_beat`.
  double converge(NormalMixture& mixture, double to_beat);

  [[nodiscard]] const MixtureData& data() const { return data_; }

  /// The rows that the latest step gave to one component, point by point.
  [[nodiscard]] std::vector<double> rows_of(std::size_t component) const;

 private:
  /// One EM update, and the log-likelihood of the mixture before it.
  std::pair<NormalMixture, double> step(const NormalMixture& mixture);
  [[nodiscard]] NormalComponent updated(std::span<const double> sums, std::size_t components) const;

  MixtureData data_;
  MixtureSettings settings_;
  std::size_t count_, blocks_, features_;
  // Each is laid out by block of points, then by feature or component, then by point.
  std::vector<double> feature_values_, shares_, log_density_;
  std::size_t components_ = 0;
};

/// Fits ever larger mixtures, splitting the worst components, while that pays. `visit` sees each
/// with its penalised log-likelihood, and returns the best score that it has for that size.
void grow_mixtures(MixtureEm& em, const MixtureSettings& settings,
                   const std::function<double(const NormalMixture&, double score)>& visit);

}  // namespace lepski::inline mixture
