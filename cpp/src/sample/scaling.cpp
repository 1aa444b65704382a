#include "sample/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline sample {

std::vector<double> robust_scales(const Sample& sample) {
  const Matrix covariance = moments(pooled(sample)).covariance;
  std::vector<double> scales;
  for (std::size_t j = 0; j < sample.dimension(); ++j) {
    const std::vector<Tally> values = tallies(sample, j);
    double total = 0.0;
    for (const Tally& tally : values) total += tally.rows;
    double lower = values.front().value;
    double upper = lower;
    double below = 0.0;
    for (const Tally& tally : values) {
      // Just off the quarters, so that rounding in the sums cannot pick another row.
      if (below < 0.250001 * total) lower = tally.value;
      if (below < 0.749999 * total) upper = tally.value;
      below += tally.rows;
    }
    const double deviation = std::sqrt(covariance(j, j));
    const double scale = upper > lower ? std::min(deviation, (upper - lower) / 1.349) : deviation;
    scales.push_back(scale > 0 ? scale : 1.0);
  }
  return scales;
}

Sample mapped(Sample sample, std::span<const double> matrix) {
  const std::size_t columns = sample.dimension();
  for (auto& [data, noise] : sample.groups) {
    std::vector<double> points;
    points.reserve(data.size() * matrix.size() / columns);
    for (std::size_t i = 0; i < data.size(); ++i) {
      for (std::size_t start = 0; start < matrix.size(); start += columns) {
        const std::span<const double> point = data.point(i);
        points.push_back(std::inner_product(point.begin(), point.end(), &matrix[start], 0.0));
      }
    }
    data.points = std::move(points);
    data.dimension = matrix.size() / columns;
    data.cell.clear();
    data.extents.clear();
    data.columns.clear();
    measure_range(data);
    if (!noise.none()) noise = noise.mapped(matrix);
  }
  return sample;
}

Sample in_units(Sample sample, std::span<const double> scales) {
  Matrix inverse(scales.size());
  for (std::size_t j = 0; j < scales.size(); ++j) inverse(j, j) = 1 / scales[j];
  return mapped(std::move(sample), inverse.values);
}

std::vector<Bounds> in_units(std::vector<Bounds> bounds, std::span<const double> scales) {
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    bounds[j].lower /= scales[j];
    bounds[j].upper /= scales[j];
  }
  return bounds;
}

}  // namespace lepski::inline sample
