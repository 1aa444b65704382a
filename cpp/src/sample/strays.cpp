#include "sample/strays.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "lepski/lattice.hpp"
#include "sample/constants.hpp"
#include "sample/parts.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline sample {
namespace {

/// Mahalanobis's distance.
struct Metric {
  std::vector<double> centre;
  Matrix factor;

  [[nodiscard]] double radius(std::span<const double> point) const {
    Coordinates offset{};
    for (std::size_t j = 0; j < point.size(); ++j) offset[j] = point[j] - centre[j];
    solve_lower(factor, std::span(offset).first(point.size()));
    return std::sqrt(std::inner_product(offset.begin(), offset.end(), offset.begin(), 0.0));
  }

  /// The frequency whose phase grows by 1 from the centre out to the point.
  [[nodiscard]] std::vector<double> towards(std::span<const double> point) const {
    std::vector<double> frequency(point.size());
    const double square = std::pow(radius(point), 2);
    for (std::size_t j = 0; j < point.size(); ++j) frequency[j] = (point[j] - centre[j]) / square;
    solve_cholesky(factor, frequency);
    return frequency;
  }
};

/// By iterated trimming (Gnanadesikan and Kettenring 1972), since far rows inflate the covariance.
std::optional<Metric> bulk_metric(WeightedPoints rows) {
  const double reach = 2.5 + 0.5 * static_cast<double>(rows.dimension);
  for (int round = 0;; ++round) {
    auto [mean, covariance] = moments(rows);
    std::optional<Matrix> factor = cholesky(covariance);
    if (!factor) return std::nullopt;
    Metric metric{std::move(mean), std::move(*factor)};
    const double before = total_weight(rows);
    for (std::size_t i = 0; i < rows.size() && round < 3; ++i) {
      if (metric.radius(rows.point(i)) > reach) rows.weights[i] = 0.0;
    }
    if (total_weight(rows) == before) return metric;
  }
}

}  // namespace

std::optional<std::pair<Sample, Sample>> split_off_strays(const Sample& sample) {
  const WeightedPoints rows = pooled(sample);
  const double size = effective_size(rows);
  const std::optional<Metric> metric =
      size < tuning::least_rows_to_split ? std::nullopt : bulk_metric(rows);
  if (!metric) return std::nullopt;
  using Point = std::pair<double, std::size_t>;
  std::vector<Point> order(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) order[i] = {metric->radius(rows.point(i)), i};
  const auto is_far = [](const Point& point) { return point.first > tuning::nearest_stray; };
  const auto far = static_cast<std::size_t>(std::ranges::count_if(order, is_far));
  const std::size_t before = std::min(tuning::rows_before_gap, (rows.size() - far) / 2);
  if (far == 0 || before == 0) return std::nullopt;
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(far + before + 1),
                            std::greater{});

  // In a power tail, the logarithmic gaps times their ranks are independent and exponential, and
  // Hill's (1975) estimator is their mean.
  const double total = total_weight(rows);
  std::vector<double> shares, spacings;
  for (std::size_t k = 0; k < far + before; ++k) {
    shares.push_back((k > 0 ? shares.back() : 0.0) + rows.weights[order[k].second] / total);
    spacings.push_back(shares[k] * std::log(order[k].first / order[k + 1].first));
  }
  for (std::size_t k = far; k-- > 0;) {
    const double outer = order[k].first, inner = order[k + 1].first;
    const double usual = std::min(
        std::reduce(&spacings[k + 1], &spacings[k + 1] + before) / static_cast<double>(before),
        tuning::heaviest_tail_index / size);
    if (outer - inner < tuning::least_stray_gap || spacings[k] < tuning::stray_spacing * usual ||
        noise_throws(sample, metric->towards(rows.point(order[k].second)), shares[k]))
      continue;
    return tapered(sample, [&](std::span<const double> point) {
      return metric->radius(point) > std::midpoint(inner, outer) ? 1.0 : 0.0;
    });
  }
  return std::nullopt;
}

}  // namespace lepski::inline sample
