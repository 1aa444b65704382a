#include "sample/subsets.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/random.hpp"
#include "base/threads.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline sample {
namespace {

void measure_range(WeightedPoints& data) {
  data.lower.assign(data.dimension, std::numeric_limits<double>::infinity());
  data.upper.assign(data.dimension, -std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < data.size(); ++i) {
    for (std::size_t j = 0; j < data.dimension; ++j) {
      data.lower[j] = std::min(data.lower[j], data.point(i)[j]);
      data.upper[j] = std::max(data.upper[j], data.point(i)[j]);
    }
  }
}

// Distance from the middle of the range, in units of the range. The range is exact, so the order of
// the rows cannot change this by rounding, and reflecting or swapping axes keeps it too.
std::vector<std::pair<float, std::size_t>> sorting_keys(const WeightedPoints& data) {
  std::vector<std::pair<float, std::size_t>> keys;
  keys.reserve(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    double key = 0.0;
    for (std::size_t j = 0; j < data.dimension; ++j) {
      const double range = data.upper[j] - data.lower[j];
      const double place = range > 0 ? (data.point(i)[j] - data.lower[j]) / range - 0.5 : 0.0;
      key += place * place;
    }
    // Single precision lets rounded values tie, in whatever units they come.
    keys.emplace_back(static_cast<float>(key), i);
  }
  return keys;
}

}  // namespace

WeightedPoints points_at(const WeightedPoints& data, std::span<const std::size_t> indices) {
  WeightedPoints subset;
  subset.dimension = data.dimension;
  subset.points.reserve(indices.size() * data.dimension);
  for (const std::size_t index : indices) {
    subset.points.insert(subset.points.end(), data.point(index).begin(), data.point(index).end());
    subset.weights.push_back(data.weights[index]);
    subset.squared_weights.push_back(data.squared_weights[index]);
  }
  const double share = static_cast<double>(indices.size()) / static_cast<double>(data.size());
  subset.rows = static_cast<std::uint64_t>(std::round(share * static_cast<double>(data.rows)));
  measure_range(subset);
  return subset;
}

WeightedPoints every_nth(const WeightedPoints& data, std::size_t stride, std::size_t first) {
  std::vector<std::size_t> indices;
  for (std::size_t i = first; i < data.size(); i += stride) indices.push_back(i);
  return points_at(data, indices);
}

Sample shuffled(Sample sample) {
  Random random(1);
  for (Group& group : sample.groups) {
    check_interrupt();
    const WeightedPoints& data = group.data;
    auto keys = sorting_keys(data);
    std::ranges::sort(keys, [&](const auto& one, const auto& other) {
      if (one.first != other.first) return one.first < other.first;
      const auto [here, there] =
          std::ranges::mismatch(data.point(one.second), data.point(other.second));
      if (here != data.point(one.second).end()) return *here < *there;
      return data.weights[one.second] < data.weights[other.second];
    });
    std::vector<std::size_t> order(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) order[i] = keys[i].second;
    random.shuffle(order);
    group.data = points_at(data, order);
  }
  return sample;
}

Sample thinned(const Sample& sample, std::size_t limit) {
  std::size_t total = 0;
  for (const Group& group : sample.groups) total += group.data.size();
  if (total <= limit) return sample;
  Sample kept;
  std::size_t seen = 0;
  for (const Group& group : sample.groups) {
    const std::size_t before = seen * limit / total;
    seen += group.data.size();
    std::vector<std::size_t> indices(seen * limit / total - before);
    std::iota(indices.begin(), indices.end(), std::size_t{0});
    if (!indices.empty()) kept.groups.push_back({points_at(group.data, indices), group.noise});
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
    data.columns.clear();
    data.dimension = matrix.size() / columns;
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
