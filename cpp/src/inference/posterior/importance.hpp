// Bayes's rule in several dimensions, by importance sampling at quasi-random points.
//
// Half of the points come from the product of each cell's own posterior under its marginal law,
// which follows atoms, bounds and tails. Half come from the guide, which follows the dependence.
// Each is weighted against the mean of both densities (Veach and Guibas 1995, the balance
// heuristic), so one good proposal is enough.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/lazy.hpp"
#include "inference/posterior/guide.hpp"
#include "inference/posterior/line_posterior.hpp"
#include "inference/posterior/row_likelihood.hpp"
#include "inference/posterior/sampled_term.hpp"
#include "law/law.hpp"

namespace lepski::inline inference {

/// One row's posterior. It has no points if the row is impossible.
struct Particles {
  std::vector<double> points, weights;  ///< Row-major; the weights add up to 1.
  double log_evidence = 0.0;
  double effective_draws = 0.0;  ///< Kish's number; infinite if nothing was sampled.
};

/// Gives the law of one axis, which must outlive its user.
using Marginals = std::function<const FittedLaw&(std::size_t)>;

class ImportanceSampler {
 public:
  /// `law` and `readings` must outlive this.
  ImportanceSampler(const FittedLaw& law, const Marginals& marginals, const Readings& readings);

  /// Doubles the number of points until they are worth `wanted` draws, or reach their limit.
  [[nodiscard]] Particles operator()(std::size_t row, double wanted) const;

 private:
  class Branch;

  const FittedLaw* law_;
  const Readings* readings_;
  std::vector<std::vector<double>> jumps_;  ///< On each axis, the atoms of all terms, ascending.
  std::vector<LinePrior> marginals_;
  std::vector<SampledTerm> sampled_terms_;
  Lazy<Guide> guide_;
  SharedDensities densities_;
  /// The same for all rows: a Kronecker sequence, and its normal quantiles. Each point has one
  /// coordinate more than the law, to choose a component.
  std::vector<double> uniforms_, normals_;
};

}  // namespace lepski::inline inference
