// How well a density on a canvas explains the counts, once the noise is put on it.
#pragma once

#include <span>
#include <vector>

#include "refinement/canvas.hpp"

namespace lepski {

/// The Poisson likelihood, with a faint background added to both the counts and the model. That
/// leaves the score unbiased, and bounds what one stray row or one negative count can do.
class Likelihood {
 public:
  explicit Likelihood(const Canvas& canvas);

  /// The number of rows that the counts are worth, given any error in the noise law.
  [[nodiscard]] double size() const { return size_; }
  [[nodiscard]] double background() const { return background_; }

  /// The log-likelihood of the `expected` masses, which have the noise on.
  [[nodiscard]] double of(std::span<const double> expected) const;

  /// counts / expected, with the background on both.
  [[nodiscard]] std::vector<double> ratios(std::span<const double> expected) const;

 private:
  std::span<const double> counts_;
  double size_, background_;
};

}  // namespace lepski
