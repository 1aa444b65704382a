#include "direct/subsets.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

#include "base/threads.hpp"
#include "spectrum/marginal.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

void measure_range(Cloud& cloud) {
  cloud.lower.assign(cloud.dimension, std::numeric_limits<double>::infinity());
  cloud.upper.assign(cloud.dimension, -std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    for (std::size_t j = 0; j < cloud.dimension; ++j) {
      cloud.lower[j] = std::min(cloud.lower[j], cloud.point(i)[j]);
      cloud.upper[j] = std::max(cloud.upper[j], cloud.point(i)[j]);
    }
  }
}

// Distance from the middle of the range, in units of the range. The range is exact, so the order of
// the rows cannot change this by rounding, and reflecting or swapping axes keeps it too.
std::vector<std::pair<float, std::size_t>> sorting_keys(const Cloud& cloud) {
  std::vector<std::pair<float, std::size_t>> keys;
  keys.reserve(cloud.size());
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    double key = 0.0;
    for (std::size_t j = 0; j < cloud.dimension; ++j) {
      const double range = cloud.upper[j] - cloud.lower[j];
      const double place = range > 0 ? (cloud.point(i)[j] - cloud.lower[j]) / range - 0.5 : 0.0;
      key += place * place;
    }
    // Single precision lets rounded values tie, in whatever units they come.
    keys.emplace_back(static_cast<float>(key), i);
  }
  return keys;
}

}  // namespace

Cloud points_at(const Cloud& cloud, std::span<const std::size_t> indices) {
  Cloud subset;
  subset.dimension = cloud.dimension;
  subset.points.reserve(indices.size() * cloud.dimension);
  for (const std::size_t index : indices) {
    subset.points.insert(subset.points.end(), cloud.point(index).begin(), cloud.point(index).end());
    subset.weights.push_back(cloud.weights[index]);
    subset.squared_weights.push_back(cloud.squared_weights[index]);
  }
  const double share = static_cast<double>(indices.size()) / static_cast<double>(cloud.size());
  subset.rows = static_cast<std::uint64_t>(std::round(share * static_cast<double>(cloud.rows)));
  measure_range(subset);
  return subset;
}

Cloud every_nth(const Cloud& cloud, std::size_t stride, std::size_t first) {
  std::vector<std::size_t> indices;
  for (std::size_t i = first; i < cloud.size(); i += stride) indices.push_back(i);
  return points_at(cloud, indices);
}

Sample shuffled(Sample sample) {
  std::mt19937_64 random(1);  // NOLINT(cert-*): a fit must repeat.
  for (Group& group : sample.groups) {
    check_interrupt();
    const Cloud& cloud = group.cloud;
    auto keys = sorting_keys(cloud);
    std::ranges::sort(keys, [&](const auto& one, const auto& other) {
      if (one.first != other.first) return one.first < other.first;
      const auto [here, there] =
          std::ranges::mismatch(cloud.point(one.second), cloud.point(other.second));
      if (here != cloud.point(one.second).end()) return *here < *there;
      return cloud.weights[one.second] < cloud.weights[other.second];
    });
    // Not std::shuffle, whose result differs between standard libraries.
    std::vector<std::size_t> order(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::size_t other = random() % (i + 1);
      order[i] = order[other];
      order[other] = keys[i].second;
    }
    group.cloud = points_at(cloud, order);
  }
  return sample;
}

Sample thinned(const Sample& sample, std::size_t limit) {
  std::size_t total = 0;
  for (const Group& group : sample.groups) total += group.cloud.size();
  if (total <= limit) return sample;
  Sample kept;
  std::size_t seen = 0;
  for (const Group& group : sample.groups) {
    const std::size_t before = seen * limit / total;
    seen += group.cloud.size();
    std::vector<std::size_t> indices(seen * limit / total - before);
    std::iota(indices.begin(), indices.end(), std::size_t{0});
    if (!indices.empty()) kept.groups.push_back({points_at(group.cloud, indices), group.noise});
  }
  return kept;
}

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
  for (auto& [cloud, noise] : sample.groups) {
    std::vector<double> points;
    points.reserve(cloud.size() * matrix.size() / columns);
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      for (std::size_t start = 0; start < matrix.size(); start += columns) {
        const std::span<const double> point = cloud.point(i);
        points.push_back(std::inner_product(point.begin(), point.end(), &matrix[start], 0.0));
      }
    }
    cloud.points = std::move(points);
    cloud.dimension = matrix.size() / columns;
    measure_range(cloud);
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

}  // namespace lepski
