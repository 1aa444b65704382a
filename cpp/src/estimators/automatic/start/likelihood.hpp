// How well masses on a binned grid explain the rows, once the noise is put on them.
#pragma once

#include <span>
#include <vector>

#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

/// The Poisson likelihood of the rows in a few channels, each with the rows of like noise, so that
/// precise rows count for more. Counts and expectations list one channel after another. A faint
/// background is added to both, which leaves the score unbiased and bounds what a isolated point
/// can do.
class Likelihood {
 public:
  /// With `sharp`, the masses lack the binned grid's blur, which then counts as more noise.
  Likelihood(const Sample& part, const BinnedGrid& grid, bool sharp = false);

  /// The number of rows that the counts are worth, given any error in the noise law.
  [[nodiscard]] double size() const { return size_; }
  [[nodiscard]] double background() const { return background_; }
  [[nodiscard]] const std::vector<double>& counts() const { return counts_; }

  /// The counts that the masses lead one to expect. The map is linear.
  [[nodiscard]] std::vector<double> expected(std::span<const double> masses) const;

  [[nodiscard]] double of(std::span<const double> expected) const;

  /// About the most that `of` can be for a smooth density.
  [[nodiscard]] double attainable() const;

  /// The factor by which the counts would raise the mass at each node: a step of Richardson and
  /// Lucy.
  [[nodiscard]] std::vector<double> support(std::vector<double> expected) const;

 private:
  Lattice lattice_;
  std::vector<Spectrum> transfers_;  ///< Each times its channel's share; empty without noise.
  std::vector<double> counts_;
  double size_, background_;
};

}  // namespace lepski::inline automatic
