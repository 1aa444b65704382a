// Fits one mixture of Pearson curves to a one-dimensional binned grid.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "estimators/automatic/start/likelihood.hpp"
#include "estimators/automatic/start/pearson.hpp"
#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

struct LineModel {
  PearsonMixture mixture;
  std::vector<double> masses,
      expected;  ///< On the whole binned grid, and in the likelihood's channels.
  double log_posterior = 0.0;
  double log_evidence = 0.0;  ///< By Laplace's approximation, with calibrated costs.
  double parameters = 0.0;
};

/// Positions are in standard deviations of the signal from its mean, so one prior serves all data.
class LineFitter {
 public:
  LineFitter(const Sample& part, const BinnedGrid& grid, const tuning::Refinement& constants);

  /// The posterior mode near `mixture`, by damped Fisher scoring. It gives up early on a mixture
  /// whose evidence will clearly stay below `evidence_to_beat`.
  [[nodiscard]] LineModel fit(PearsonMixture mixture, double evidence_to_beat) const;

  [[nodiscard]] const NodeLine& line() const { return line_; }
  [[nodiscard]] const Likelihood& likelihood() const { return likelihood_; }

  /// The share of a detail as wide as a curve that the noise takes away.
  [[nodiscard]] double hidden() const { return hidden_; }

 private:
  struct Prior;
  struct Point;
  [[nodiscard]] Prior prior_of(const PearsonMixture& mixture) const;
  [[nodiscard]] Point evaluate(PearsonMixture mixture, const Prior& prior) const;
  /// The sum of squared differences of a normal curve's masses. Less roughness earns little more.
  [[nodiscard]] double flat_roughness() const {
    return 0.14 * line_.step * line_.step * line_.step;
  }
  Matrix curvature(const Point& point, const Prior& prior, std::vector<double>& gradient) const;
  [[nodiscard]] double cost_of(const PearsonMixture& mixture) const;
  /// Takes one step uphill, with more damping if need be, and returns its gain; 0 if there is none.
  double climb(Point& point, const Prior& prior, const Matrix& information,
               const std::vector<double>& gradient, double& damping) const;

  const BinnedGrid* grid_;
  const tuning::Refinement* constants_;
  Likelihood likelihood_;
  NodeLine line_;
  double hidden_ = 0.0;
  double attainable_;
};

}  // namespace lepski::inline automatic
