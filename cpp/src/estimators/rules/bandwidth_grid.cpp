#include "estimators/rules/bandwidth_grid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "estimators/rules/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline rules {

Depths Window::depths_of(const Candidates& candidates, std::size_t index) const {
  Depths depths{};
  const std::vector<std::size_t> levels = candidates.levels(index);
  for (std::size_t j = 0; j < levels.size(); ++j) {
    depths[j] = finest[j] - stride * static_cast<int>(levels[j]);
  }
  return depths;
}

Coordinates scales_of(const Sample& sample) {
  const Matrix covariance = sample.groups.size() == 1 ? moments(sample.groups[0].data).covariance
                                                      : moments(pooled(sample)).covariance;
  Coordinates scales{};
  for (std::size_t j = 0; j < sample.dimension(); ++j) {
    scales[j] = std::min(0.5 * range_of(sample, j).width(), std::sqrt(covariance(j, j)));
  }
  return scales;
}

BandwidthGrid::BandwidthGrid(const Sample& noisy, const Target& target, const Coordinates& scales,
                             bool isotropic)
    : dimension_(target.dimension),
      isotropic_(isotropic),
      ratio_(tuning::grid_ratio[isotropic ? 0 : dimension_ - 1]),
      scales_(scales) {
  const double size = effective_size(noisy);
  for (std::size_t j = 0; j < dimension_; ++j) {
    top_[j] = tuning::coarsest_bandwidth * target.half_frequency * scales[j];
    deepest_[j] = steps(4.0 * std::max(size, 4.0));
    if (target.resolution[j] > 0.0) {
      // Frequencies past pi / resolution show the recording, not the density.
      const double floor = target.kernel.cutoff(0.1) * target.resolution[j] / std::numbers::pi;
      top_[j] = std::max(top_[j], floor);
      const int depth = steps(top_[j] / floor);
      has_floor_[j] = depth < deepest_[j];
      deepest_[j] = std::min(deepest_[j], depth);
    }
    stop_above_noise(noisy, target, j);
    const double finest = tuning::finest_per_cell * target.half_frequency * cell_width(noisy, j) /
                          target.within_cells;
    if (finest > at(j, deepest_[j])) {
      deepest_[j] = steps(std::max(1.0, top_[j] / finest));
      has_floor_[j] = true;
    }
  }
  if (!isotropic) return;
  const auto shortest =
      std::min_element(deepest_.begin(), deepest_.begin() + dimension_) - deepest_.begin();
  has_floor_.fill(has_floor_[shortest]);
  deepest_.fill(int{deepest_[shortest]});
}

// Leaving out the swamped bandwidths also spares the rule their rare, huge false alarms.
void BandwidthGrid::stop_above_noise(const Sample& noisy, const Target& target, std::size_t axis) {
  const auto usable = [&](int depth) {
    return !swamped_by_noise(noisy, target, axis, at(axis, depth));
  };
  if (usable(deepest_[axis])) return;
  has_floor_[axis] = true;
  for (int tries = 0; tries < 64 && !usable(0); ++tries) top_[axis] *= 2.0;
  int good = 0;
  for (int bad = deepest_[axis]; bad - good > 1;) {
    const int middle = (good + bad) / 2;
    (usable(middle) ? good : bad) = middle;
  }
  deepest_[axis] = good;
}

double BandwidthGrid::at(std::size_t axis, int depth) const {
  return top_[axis] * std::pow(ratio_, -depth);
}

int BandwidthGrid::steps(double factor) const { return steps_within(factor, ratio_); }

Window BandwidthGrid::around(const Depths& centre, int coarser, int finer, int stride) const {
  Window window{.stride = stride};
  for (std::size_t j = 0; j < dimension_; ++j) {
    const int middle = std::clamp(centre[j], 0, deepest_[j]);
    window.coarsest[j] = middle - stride * std::min(coarser, middle / stride);
    window.finest[j] = middle + stride * std::min(finer, (deepest_[j] - middle) / stride);
  }
  return window;
}

Candidates BandwidthGrid::candidates(const Window& window) const {
  Candidates candidates{std::vector<std::vector<double>>(dimension_), isotropic_};
  for (std::size_t j = 0; j < dimension_; ++j) {
    const int strides = (window.finest[j] - window.coarsest[j]) / window.stride;
    candidates.axes[j] =
        geometric_grid(at(j, window.finest[j]), std::pow(ratio_, window.stride), 0, strides);
  }
  return candidates;
}

}  // namespace lepski::inline rules
