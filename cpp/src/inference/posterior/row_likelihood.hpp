// What one row says of its true point, in several dimensions.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/lazy.hpp"
#include "inference/posterior/noise_density.hpp"
#include "inference/posterior/readings.hpp"

namespace lepski::inline inference {

/// The joint densities of rows without error bars, by label and by the axes that they couple.
using SharedDensities = LazyMap<std::pair<std::size_t, std::vector<std::size_t>>,
                                std::shared_ptr<const JointNoiseDensity>>;

class RowLikelihood {
 public:
  /// Given that the row does carry the noise, or that it does not.
  RowLikelihood(const Readings& readings, std::size_t row, bool carries_noise,
                const SharedDensities& shared);

  /// The logarithm of the density of the noisy cells, given the true point.
  [[nodiscard]] double operator()(std::span<const double> point) const;

  std::vector<CellReading> cells;
  std::vector<double> centres;  ///< The row less the noise's centre; NaN where not observed.
  std::vector<std::size_t> exact, noisy,
      free;       ///< `free` is `noisy`, and then the unobserved axes.
  Matrix factor;  ///< The noise_factor of the noisy axes.

 private:
  struct Block {
    std::vector<std::size_t> axes;
    std::shared_ptr<const JointNoiseDensity> density;
  };

  std::vector<std::size_t> lone_axes_;
  std::vector<Block> blocks_;
  double log_scales_ = 0.0;
};

}  // namespace lepski::inline inference
