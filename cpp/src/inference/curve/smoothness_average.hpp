// A Gaussian process for a curve, whose smoothness the rows choose.
//
// The cosines' coefficients get independent normal priors with the variances of a Matern or a
// squared exponential spectrum (Solin and Sarkka 2020). Each amplitude, length and spectrum is one
// model, the plane alone is another, and they are averaged by their marginal likelihoods.
#pragma once

#include <span>
#include <vector>

#include "inference/curve/basis.hpp"
#include "lepski/matrix.hpp"

namespace lepski::inline inference {

/// The log-likelihood score . b - b^T information b / 2 of the coefficients b, in units in which
/// the curve varies by about 1. Only the lower triangle is read.
struct NormalEquations {
  Matrix information;
  std::vector<double> score;
  /// What a model loses in log-evidence for each unit of variance that it leaves a term; or empty.
  std::vector<double> doubt_costs{};
};

class SmoothnessAverage {
 public:
  /// `equations` must outlive this.
  SmoothnessAverage(const CurveBasis& basis, const NormalEquations& equations);

  [[nodiscard]] const std::vector<double>& mean() const { return mean_; }
  [[nodiscard]] Matrix covariance() const;

 private:
  struct Model {
    std::vector<std::size_t> terms;  ///< Those that its prior leaves room for.
    std::vector<double> deviations;  ///< Their prior's.
    Matrix factor;                   ///< Of the posterior precision, in units of `deviations`.
    std::vector<double> mean;        ///< Of every term.
    double log_evidence = 0.0, weight = 0.0;
  };

  /// Adds the model with these prior variances past the plane, and returns its log-evidence.
  double add(std::span<const double> spectrum, double amplitude, double log_prior);

  const NormalEquations* equations_;
  std::vector<Model> models_;
  double best_;
  std::vector<double> mean_;
};

}  // namespace lepski::inline inference
