#include "inference/sparse_limits.hpp"

#include <algorithm>
#include <cmath>

#include "base/bounds.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline inference {
namespace {

constexpr double window_rows = 12.0;

// Bounds the walk past rows of negligible weight.
constexpr std::size_t most_window_points = 256;

}  // namespace

SparseLimits::SparseLimits(const Sample& sample, const Bounds& support, double least_reach)
    : support_(support), least_reach_(least_reach), size_(effective_size(sample)) {
  for (const Tally& tally : tallies(sample, 0)) {
    values_.push_back(tally.value);
    rows_.push_back(tally.rows);
  }
}

void SparseLimits::tighten(double x, double deviations, double& lower, double& upper) const {
  if (support_.periodic || !is_inside(support_, x)) return;
  auto right = static_cast<std::size_t>(std::ranges::lower_bound(values_, x) - values_.begin());
  std::size_t left = right;
  double rows = 0.0;
  double reach = 0.0;
  while (rows < window_rows && right - left < std::min(most_window_points, values_.size())) {
    const bool go_left =
        right == values_.size() || (left > 0 && x - values_[left - 1] < values_[right] - x);
    const std::size_t next = go_left ? --left : right++;
    rows += rows_[next];
    reach = std::abs(values_[next] - x);
  }
  if (reach < least_reach_) return;
  const Bounds window = intersection(support_, {x - reach, x + reach});
  const double unit = 1.0 / (size_ * (window.upper - window.lower));
  // The square root of a Poisson count has standard deviation 1/2.
  upper = std::min(upper, unit * std::pow(std::sqrt(rows + 1.0) + deviations / 2, 2));
  // The window's mean puts no lower bound on the density at its centre.
  lower = 0.0;
}

}  // namespace lepski::inline inference
