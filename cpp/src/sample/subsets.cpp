#include "sample/subsets.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "base/random.hpp"
#include "base/threads.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline sample {
namespace {

/// The effective number of rows in a point.
std::int64_t rows_in(const WeightedPoints& data, std::size_t index) {
  return std::max<std::int64_t>(1, std::llround(effective_rows(data, index)));
}

/// Copies a point, with its sum of weights and its sum of squared weights multiplied by these.
void append(WeightedPoints& data, const WeightedPoints& source, std::size_t index,
            double weight_factor = 1.0, double square_factor = 1.0) {
  const std::size_t dimension = source.dimension;
  if (data.size() == 0) {
    data.dimension = dimension;
    data.cell = source.cell;
  }
  for (std::size_t entry = index * dimension; entry < (index + 1) * dimension; ++entry) {
    data.points.push_back(source.points[entry]);
    if (!source.extents.empty()) data.extents.push_back(source.extents[entry]);
  }
  data.weights.push_back(weight_factor * source.weights[index]);
  data.squared_weights.push_back(square_factor * source.squared_weights[index]);
}

/// The harmonic mean of the merged points' extents, which follows the cells where rows are densest.
std::vector<double> usual_cells(const WeightedPoints& data) {
  std::vector<double> cells(data.dimension);
  for (std::size_t j = 0; j < data.dimension; ++j) {
    double weight = 0.0;
    double per_extent = 0.0;
    for (std::size_t i = 0; i < data.size(); ++i) {
      const double extent = data.extents[i * data.dimension + j];
      if (extent == 0.0) continue;
      weight += data.weights[i];
      per_extent += data.weights[i] / extent;
    }
    if (weight > 0.0) cells[j] = weight / per_extent;
  }
  return cells;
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

WeightedPoints points_at(const WeightedPoints& data, std::span<const std::size_t> indices) {
  WeightedPoints subset;
  subset.dimension = data.dimension;
  subset.points.reserve(indices.size() * data.dimension);
  for (const std::size_t index : indices) append(subset, data, index);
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

std::vector<Pick> every_point(const Sample& sample) {
  std::vector<Pick> picks;
  for (std::size_t group = 0; group < sample.groups.size(); ++group) {
    for (std::size_t i = 0; i < sample.groups[group].data.size(); ++i) picks.push_back({group, i});
  }
  return picks;
}

Sample subset(const Sample& sample, std::span<const Pick> picks) {
  Sample result;
  result.groups.resize(sample.groups.size());
  for (const auto& [group, index, share] : picks) {
    const auto& [source, noise] = sample.groups[group];
    Group& kept = result.groups[group];
    if (kept.data.size() == 0) kept.noise = noise;
    append(kept.data, source, index, share, share);
    kept.data.rows += std::llround(share * static_cast<double>(rows_in(source, index)));
  }
  std::erase_if(result.groups, [](const Group& group) { return group.data.size() == 0; });
  for (Group& group : result.groups) measure_range(group.data);
  return result;
}

std::array<Sample, 2> split_in_half(const Sample& sample, std::uint64_t seed) {
  std::vector<Pick> points = every_point(sample);
  std::ranges::sort(points, [&](const Pick& a, const Pick& b) {
    if (a.group != b.group) return a.group < b.group;
    const WeightedPoints& data = sample.groups[a.group].data;
    const auto [first, second] = std::ranges::mismatch(data.point(a.index), data.point(b.index));
    if (first != data.point(a.index).end()) return *first < *second;
    return data.weights[a.index] < data.weights[b.index];
  });
  std::int64_t left = 0;
  for (const Pick& pick : points) left += rows_in(sample.groups[pick.group].data, pick.index);
  if (left < 2) {
    throw std::invalid_argument(
        "rule=\"plugin\" splits the data in half and needs at least 2 rows, but got 1.");
  }

  // Selection sampling, so that the first half gets exactly floor(n / 2) rows.
  Random random(seed);
  std::int64_t wanted = left / 2;
  std::array<std::vector<Pick>, 2> halves;
  for (const Pick& pick : points) {
    const std::int64_t rows = rows_in(sample.groups[pick.group].data, pick.index);
    const double chance = static_cast<double>(wanted) / static_cast<double>(left);
    const std::int64_t drawn = random.binomial(rows, chance);
    left -= rows;
    const std::int64_t taken =
        std::clamp(drawn, std::max<std::int64_t>(0, wanted - left), std::min(rows, wanted));
    wanted -= taken;
    const double share = static_cast<double>(taken) / static_cast<double>(rows);
    if (taken > 0) halves[0].push_back({pick.group, pick.index, share});
    if (taken < rows) halves[1].push_back({pick.group, pick.index, 1.0 - share});
  }
  return {subset(sample, halves[0]), subset(sample, halves[1])};
}

Sample reweighted(const Sample& sample,
                  const std::function<double(std::span<const double>)>& factor) {
  Sample result;
  for (const auto& [data, noise] : sample.groups) {
    WeightedPoints kept;
    // Starts reversed. A side that loses no point keeps its exact end, past the last centroid.
    kept.lower = data.upper;
    kept.upper = data.lower;
    std::vector<double> lost_lower = data.upper;
    std::vector<double> lost_upper = data.lower;
    for (std::size_t i = 0; i < data.size(); ++i) {
      const std::span<const double> point = data.point(i);
      const double share = factor(point);
      auto& lower = share > 0.0 ? kept.lower : lost_lower;
      auto& upper = share > 0.0 ? kept.upper : lost_upper;
      for (std::size_t j = 0; j < data.dimension; ++j) {
        lower[j] = std::min(lower[j], std::max(point[j], data.lower[j]));
        upper[j] = std::max(upper[j], std::min(point[j], data.upper[j]));
      }
      if (!(share > 0.0)) continue;
      append(kept, data, i, share, share * share);
      kept.rows += rows_in(data, i);
    }
    if (kept.size() == 0) continue;
    if (!kept.extents.empty()) kept.cell = usual_cells(kept);
    for (std::size_t j = 0; j < data.dimension; ++j) {
      if (kept.lower[j] < lost_lower[j]) kept.lower[j] = data.lower[j];
      if (kept.upper[j] > lost_upper[j]) kept.upper[j] = data.upper[j];
    }
    result.groups.push_back({std::move(kept), noise});
  }
  return result;
}

}  // namespace lepski::inline sample
