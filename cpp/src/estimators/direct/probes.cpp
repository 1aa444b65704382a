#include "estimators/direct/probes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/random.hpp"
#include "field/direct/summation.hpp"
#include "sample/statistics.hpp"
#include "select/lp_norm.hpp"

namespace lepski::inline direct {

double Probes::norm(std::span<const double> values, double p) const {
  return lp_norm(values, weights, p);
}

Probes draw_probes(const Sample& sample, const std::vector<std::vector<double>>& widths,
                   std::span<const Bounds> bounds, std::size_t count) {
  const DirectSum plain =
      sum_over({{{pooled(with_centred_noise(sample)), {}}}}, Kernel::gaussian());
  const WeightedPoints& data = plain.sample.groups.front().data;
  const std::size_t dimension = data.dimension;
  std::vector<double> cumulative(data.size());
  std::partial_sum(data.weights.begin(), data.weights.end(), cumulative.begin());

  count -= count % widths.size();
  Random random(2);
  Probes probes;
  for (std::size_t q = 0; q < count; ++q) {
    // Steps of the golden ratio spread the probes of every width evenly over the rows.
    const double place = std::fmod((static_cast<double>(q) + 0.5) * std::numbers::phi, 1.0);
    const auto row = std::ranges::lower_bound(cumulative, place * cumulative.back());
    const auto centre = data.point(static_cast<std::size_t>(row - cumulative.begin()));
    for (std::size_t j = 0; j < dimension; ++j) {
      probes.points.push_back(centre[j] + widths[q * widths.size() / count][j] * random.normal());
    }
  }

  Summation summation(plain, count);
  std::vector<double> density(count);
  for (const std::vector<double>& width : widths) {
    const auto sums = summation.at(summation.smoother(width), probes.points);
    std::ranges::transform(density, sums.values, density.begin(), std::plus());
  }
  for (std::size_t q = 0; q < count; ++q) {
    bool inside = density[q] > 0;
    for (std::size_t j = 0; j < bounds.size(); ++j) {
      const double x = probes.points[q * dimension + j];
      inside = inside && x >= bounds[j].lower && x <= bounds[j].upper;
    }
    const double draws = static_cast<double>(count) / static_cast<double>(widths.size());
    probes.weights.push_back(inside ? 1 / (draws * density[q]) : 0.0);
  }
  return probes;
}

}  // namespace lepski::inline direct
