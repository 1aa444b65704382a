// The EM algorithm for a normal mixture of a given size.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mixture/expectation.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline mixture {

/// Every component sees every point, so the likelihood is exact and sizes can be compared by it.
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
  [[nodiscard]] NormalComponent updated(const ComponentSums& sums, std::vector<double> centre,
                                        std::size_t components) const;

  MixtureData data_;
  MixtureSettings settings_;
  Expectation expectation_;
  std::vector<double> log_density_;
};

/// Fits ever larger mixtures, splitting the worst components, while that pays. `visit` sees each
/// with its penalised log-likelihood, and returns the best score that it has for that size.
void grow_mixtures(MixtureEm& em, const MixtureSettings& settings,
                   const std::function<double(const NormalMixture&, double score)>& visit);

}  // namespace lepski::inline mixture
