// How far the truth f may lie from a fit f0, which is a black box here. A linear Bayes argument, as
// behind Wahba's (1983) intervals for smoothing splines.
//
// The rows show f - f0 through the noise's transform D. Wiener's filter for a prior spectrum that
// falls as |t|^-4 passes the share W = |D|^2 / (|D|^2 + (lambda |t|)^4) of it. So the error has
//   a seen part, W (f - f0), which the filtered residual estimates with a known variance, and
//   a hidden part, (1 - W) (f - f0), of which the rows say nothing. It is allowed the local size of
//   the fit's own hidden part, a multiple of any misfit that is seen through noise, and the size of
//   a rough law's if the noise is strong.
// lambda minimises the sum of the variance and the allowance.
//
// Rows of unlike noise are pooled by their precision if they share one law. If they do not, that
// would favour the law of the precise rows. Each group is then a stratum with its own D and W, and
// W is their mean by weight.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "base/fft.hpp"
#include "inference/binned_fit.hpp"
#include "lepski/intervals.hpp"

namespace lepski::inline inference {

/// An estimate of a probability, and its mean squared error.
struct Share {
  double value = 0.0, variance = 0.0;
  double design_effect = 1.0;  ///< What the batches have multiplied the sampling variance by.

  /// Raises `sampling`, a part of the variance, to what the batches show, if that is more.
  void allow_for_batches(double sampling, std::span<const double> totals,
                         std::span<const double> weights);
};

class ErrorModel {
 public:
  explicit ErrorModel(BinnedFit binned);

  /// Limits about `heights`, the fit's density at the row-major points. `deviations` is the normal
  /// quantile of the level.
  [[nodiscard]] Intervals band(std::span<const double> points, std::span<const double> heights,
                               double deviations) const;

  /// The fit's probability of a box, corrected by what the rows see.
  [[nodiscard]] Share share(std::span<const Bounds> box, double fitted) const;

 private:
  BinnedFit fit_;
  /// For each stratum: what turns a box into what each row counts for in it, and the rows' squared
  /// weights at each node.
  std::vector<std::pair<Spectrum, std::vector<double>>> strata_;
  Spectrum to_hidden_;  ///< Turns white noise into a hidden part of unit variance.
  /// At each node: the seen part, and the variance of the hidden part.
  std::vector<double> seen_, hidden_;
  Patch log_error_;   ///< Of the density's root mean squared error, in the data's units.
  Patch correction_;  ///< The seen part where it is beyond chance, in the same units.
  Patch density_;     ///< The fit's mean over each cell.
};

}  // namespace lepski::inline inference
