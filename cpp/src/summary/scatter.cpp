#include "summary/scatter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/random.hpp"

namespace lepski::inline summary {
namespace {

/// A repeatable offset within a cell, shortened until it stays in range on both sides.
Coordinates offset_in(std::span<const double> centroid, std::span<const double> extents,
                      const Shear& shear, const WeightedPoints& range, std::size_t seed) {
  Coordinates offset{};
  double share = 1.0;
  for (std::size_t j = 0; j < centroid.size(); ++j) {
    offset[j] = extents[j] * (Random::uniform_at(seed + j) - 0.5);
    for (std::size_t k = 0; k < j; ++k) offset[j] += shear.slopes[j][k] * offset[k];
    const double room =
        std::max(0.0, std::min(centroid[j] - range.lower[j], range.upper[j] - centroid[j]));
    if (std::abs(offset[j]) > room) share = std::min(share, room / std::abs(offset[j]));
  }
  for (double& entry : offset) entry *= share;
  return offset;
}

}  // namespace

WeightedPoints scattered(const WeightedPoints& centroids, const Shear& shear,
                         const WeightedPoints& range, double points) {
  const std::size_t dimension = centroids.dimension;
  const double total = std::reduce(centroids.weights.begin(), centroids.weights.end());
  WeightedPoints data;
  data.dimension = dimension;
  for (std::size_t i = 0; i < centroids.size(); ++i) {
    const auto centroid = centroids.point(i);
    const auto extents = std::span(centroids.extents).subspan(i * dimension, dimension);
    const double weight = centroids.weights[i];
    const double square = centroids.squared_weights[i];
    if (std::ranges::max(extents) == 0.0) {
      data.points.insert(data.points.end(), centroid.begin(), centroid.end());
      data.weights.push_back(weight);
      data.squared_weights.push_back(square);
      continue;
    }
    const double pairs =
        std::ceil(0.5 * std::min(points * weight / total, weight * weight / square));
    const double each = 0.5 * weight / pairs;
    for (std::size_t pair = 0; pair < static_cast<std::size_t>(pairs); ++pair) {
      const Coordinates offset = offset_in(centroid, extents, shear, range, data.points.size());
      for (const double side : {-1.0, 1.0}) {
        for (std::size_t j = 0; j < dimension; ++j) {
          data.points.push_back(centroid[j] + side * offset[j]);
        }
        data.weights.push_back(each);
        data.squared_weights.push_back(std::max(each * each, 0.5 * square / pairs));
      }
    }
  }
  data.cell.resize(dimension);
  data.extents.resize(data.points.size());
  return data;
}

}  // namespace lepski::inline summary
