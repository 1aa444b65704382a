// Fits one mixture of Pearson curves to a one-dimensional binned grid.
#pragma once

#include <algorithm>
#include <span>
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

  [[nodiscard]] bool has_cuts() const {
    return std::ranges::any_of(mixture, [](const auto& curve) { return curve.cuts() > 0; });
  }
};

/// Positions are in standard deviations of the signal from its mean, so one prior serves all data.
class LineFitter {
 public:
  LineFitter(const Sample& part, const BinnedGrid& grid, const tuning::Refinement& constants);

  /// The posterior mode near `mixture`, by damped Fisher scoring. It gives up early on a mixture
  /// whose evidence will clearly stay below `evidence_to_beat`.
  [[nodiscard]] LineModel fit(PearsonMixture mixture, double evidence_to_beat) const;

  /// For each rival, about the log-likelihood that the model would gain by moving towards it, with
  /// its own parameters free to follow: Rao's score test, held to steps between 0 and 1.
  [[nodiscard]] std::vector<double> gains_towards(const LineModel& model,
                                                  std::span<const PearsonMixture> rivals) const;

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
  /// The information and the gradient in each free parameter, and then in a step to each rival.
  Matrix curvature(const Point& point, const Prior& prior, std::vector<double>& gradient,
                   std::span<const PearsonMixture> rivals = {}) const;
  [[nodiscard]] double cost_of(const PearsonMixture& mixture) const;
  /// Takes one step uphill, with more damping if need be, and returns its gain; 0 if there is none.
  double climb(Point& point, const Prior& prior, const Matrix& information,
               const std::vector<double>& gradient, double& damping) const;
  /// Spreads each cut in the masses over the places that the rows allow it. `factor` is the
  /// Cholesky factor of the information.
  void blur_cuts(LineModel& model, const Matrix& factor) const;

  const BinnedGrid* grid_;
  const tuning::Refinement* constants_;
  Likelihood likelihood_;
  NodeLine line_;
  double hidden_ = 0.0;
  double attainable_;
};

}  // namespace lepski::inline automatic
