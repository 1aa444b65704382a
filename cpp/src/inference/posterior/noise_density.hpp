// The density of a noise, which elsewhere is known only by its characteristic function.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "inference/posterior/log_density.hpp"
#include "lepski/lattice.hpp"
#include "lepski/matrix.hpp"
#include "lepski/noise.hpp"

namespace lepski::inline inference {

/// A noise on one axis is Y = centre + width (anchor - W), where W has the density `reflected`.
/// The anchor puts the pole of a gamma law at W = 0, where doubles can follow it.
struct NoiseShape {
  LogDensity reflected;
  double anchor = 0.0;
};

/// For a noise of positive width on one axis. Its alpha and offset are ignored.
NoiseShape shape_of(const Noise& noise);

/// The density of Y less its offset, on several axes that all have noise. Unless the noise is
/// normal, there are at most three.
class JointNoiseDensity {
 public:
  JointNoiseDensity(const Noise& noise, std::size_t dimension);

  /// The logarithm. It overwrites `y`.
  [[nodiscard]] double operator()(std::span<double> y) const;

 private:
  Matrix factor_;  ///< The law is held in the coordinates that this whitens.
  double log_volume_;
  Lattice lattice_;
  std::vector<double> values_;  ///< Empty for a normal law.
};

/// The Cholesky factor of the covariance of Y, or of its widths where it has none. A singular law
/// is given a thickness of 1e-4 of its width.
Matrix noise_factor(const Noise& noise, std::size_t dimension);

}  // namespace lepski::inline inference
