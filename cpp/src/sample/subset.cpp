#include "sample/subset.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstdint>
#include <stdexcept>
#include <tuple>

#include "base/random.hpp"

namespace lepski::inline sample {
namespace {

/// The effective number of rows in a point.
std::int64_t rows_in(const WeightedPoints& data, std::size_t index) {
  const double weight = data.weights[index];
  return std::max<std::int64_t>(1, std::llround(weight * (weight / data.squared_weights[index])));
}

void append(const WeightedPoints& source, const Pick& pick, WeightedPoints& data) {
  const std::span<const double> point = source.point(pick.index);
  if (data.size() == 0) {
    data.dimension = source.dimension;
    data.cell = source.cell;
    data.lower.assign(point.begin(), point.end());
    data.upper = data.lower;
  }
  for (std::size_t j = 0; j < point.size(); ++j) {
    data.points.push_back(point[j]);
    if (!source.extents.empty())
      data.extents.push_back(source.extents[pick.index * point.size() + j]);
    data.lower[j] = std::min(data.lower[j], point[j]);
    data.upper[j] = std::max(data.upper[j], point[j]);
  }
  data.weights.push_back(pick.share * source.weights[pick.index]);
  data.squared_weights.push_back(pick.share * source.squared_weights[pick.index]);
  data.rows += std::llround(pick.share * static_cast<double>(rows_in(source, pick.index)));
}

}  // namespace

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
  for (const Pick& pick : picks) {
    Group& group = result.groups[pick.group];
    if (group.data.size() == 0) group.noise = sample.groups[pick.group].noise;
    append(sample.groups[pick.group].data, pick, group.data);
  }
  std::erase_if(result.groups, [](const Group& group) { return group.data.size() == 0; });
  return result;
}

std::array<Sample, 2> split_in_half(const Sample& sample) {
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
  Random random(1603'03934);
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

}  // namespace lepski::inline sample
