#include "summary/priority_sample.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/random.hpp"
#include "summary/constants.hpp"

namespace lepski::inline summary {
namespace {

struct Entry {
  std::uint64_t hash;
  std::size_t index;
  double weight, squared_weight;

  [[nodiscard]] double priority() const { return weight / Random(hash).uniform(); }
};

/// At most `most` distinct rows, from the highest priority down.
std::vector<Entry> ranked(const WeightedPoints& data, std::size_t most) {
  std::vector<Entry> entries(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    entries[i] = {0, i, data.weights[i], data.squared_weights[i]};
    for (const double x : data.point(i))
      entries[i].hash = Random::hash(entries[i].hash ^ std::bit_cast<std::uint64_t>(x));
  }
  std::ranges::sort(entries, {}, &Entry::hash);
  std::vector<std::pair<double, Entry>> distinct;
  for (const Entry& entry : entries) {
    if (distinct.empty() || distinct.back().second.hash != entry.hash) {
      distinct.emplace_back(entry.priority(), entry);
      continue;
    }
    auto& [priority, same] = distinct.back();
    same.weight += entry.weight;
    same.squared_weight += entry.squared_weight;
    priority = same.priority();
  }
  std::ranges::sort(distinct, std::greater{}, [](const auto& pair) { return pair.first; });
  entries.resize(std::min(distinct.size(), most));
  for (std::size_t k = 0; k < entries.size(); ++k) entries[k] = distinct[k].second;
  return entries;
}

/// Weights under `least` are raised to it.
WeightedPoints points_of(const WeightedPoints& data, std::span<const Entry> entries, double least) {
  WeightedPoints result;
  result.dimension = data.dimension;
  result.lower = data.lower;
  result.upper = data.upper;
  result.rows = data.rows;
  result.points.reserve(entries.size() * data.dimension);
  for (const Entry& entry : entries) {
    const double factor = std::max(least / entry.weight, 1.0);
    result.points.insert(result.points.end(), data.point(entry.index).begin(),
                         data.point(entry.index).end());
    result.weights.push_back(entry.weight * factor);
    result.squared_weights.push_back(entry.squared_weight * factor * factor);
  }
  return result;
}

}  // namespace

std::size_t sampled_rows(std::size_t dimension) {
  return std::min(tuning::most_sampled_rows, tuning::most_sampled_values / dimension);
}

// The last row only sets the threshold.
WeightedPoints highest_priorities(const WeightedPoints& data) {
  return points_of(data, ranked(data, sampled_rows(data.dimension) + 1), 0.0);
}

WeightedPoints priority_sample(const WeightedPoints& data) {
  const std::size_t most = sampled_rows(data.dimension);
  if (data.size() <= most) return data;
  const std::vector<Entry> entries = ranked(data, most + 1);
  if (entries.size() <= most) return points_of(data, entries, 0.0);
  return points_of(data, std::span(entries).first(most), entries.back().priority());
}

}  // namespace lepski::inline summary
