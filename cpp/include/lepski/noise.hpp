// The law of the noise in Z = X + eY, where P(e = 1) = alpha.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/matrix.hpp"

namespace lepski {

/// Plain data, so that a fit can be saved. The default is no noise.
struct Noise {
  double alpha = 1.0;  ///< The share of rows that carry the noise.

  /// True when no row carries noise.
  [[nodiscard]] bool none() const;

  /// D(t) = 1 - alpha + alpha E exp(+i t.Y) at each frequency (row-major, `dimension` to each).
  [[nodiscard]] std::vector<std::complex<double>> transform(std::span<const double> frequencies,
                                                            std::size_t dimension) const;

  /// The sampling variance of `transform` where the law is itself estimated; else empty.
  [[nodiscard]] std::vector<double> transform_variance(std::span<const double> frequencies,
                                                       std::size_t dimension) const;

  /// True when D may have zeros, so that 1/D needs a ridge.
  [[nodiscard]] bool may_vanish() const;

  /// Mean and covariance of eY. Entries that do not exist (Cauchy noise) are not finite.
  [[nodiscard]] std::vector<double> mean(std::size_t dimension) const;
  [[nodiscard]] Matrix covariance(std::size_t dimension) const;

  /// A centre and a width of Y on each axis that always exist: the mean and standard deviation
  /// where the law has them.
  [[nodiscard]] std::vector<double> centre(std::size_t dimension) const;
  [[nodiscard]] std::vector<double> width(std::size_t dimension) const;

  /// The same noise with `offset` added to Y.
  [[nodiscard]] Noise shifted(std::span<const double> offset) const;
};

}  // namespace lepski
