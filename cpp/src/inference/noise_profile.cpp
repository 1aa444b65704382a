#include "inference/noise_profile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "field/normal_axis.hpp"
#include "inference/constants.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline inference {
namespace {

double usual_noise_width(const Sample& sample, std::size_t axis) {
  std::vector<std::pair<double, double>> widths;
  widths.reserve(sample.groups.size());
  for (const auto& [data, noise] : sample.groups)
    widths.emplace_back(noise.none() ? 0.0 : noise.width(data.dimension)[axis], total_weight(data));
  std::ranges::sort(widths);
  double left = 0.9 * total_weight(sample);
  return std::ranges::find_if(widths, [&](auto group) { return (left -= group.second) <= 0.0; })
      ->first;
}

struct Row {
  double value, log_width, weight;
};

/// Those with noise on this axis, in ascending order.
std::vector<Row> noisy_rows(const Sample& sample, std::size_t axis) {
  std::vector<Row> rows;
  for (const auto& [data, noise] : sample.groups) {
    const double width = noise.none() ? 0.0 : noise.width(data.dimension)[axis];
    for (std::size_t i = 0; i < data.size() && width > 0.0; ++i)
      rows.push_back({data.point(i)[axis], std::log(width), data.weights[i]});
  }
  std::ranges::stable_sort(rows, {}, &Row::value);
  return rows;
}

}  // namespace

NoiseProfile::NoiseProfile(const Sample& sample, std::size_t axis, bool one_law)
    : width_(usual_noise_width(sample, axis)) {
  if (one_law || width_ == 0.0) return;
  const std::vector<Row> rows = noisy_rows(sample, axis);
  double total = 0.0;
  for (const Row& row : rows) total += row.weight;
  // Bins are even in the normal score, so that they follow a tail.
  const double least = tuning::least_profile_rows * total / effective_size(sample);
  const auto share_to = [](double score) { return normal_mass(Bounds{}.lower, score); };
  double score = -4.0, passed = 0.0, weight = 0.0, logs = 0.0;
  for (std::size_t first = 0, i = 0; i < rows.size(); ++i) {
    passed += rows[i].weight;
    weight += rows[i].weight;
    logs += rows[i].weight * rows[i].log_width;
    const bool full =
        weight >= least && total - passed >= least && passed >= share_to(score) * total;
    if (!full && i + 1 < rows.size()) continue;
    knots_.push_back({rows[std::midpoint(first, i)].value, std::exp(logs / weight) / width_});
    while (full && share_to(score) * total <= passed) score += tuning::profile_step;
    first = i + 1;
    weight = logs = 0.0;
  }
  double mean = 0.0, change = 0.0, explained = 0.0;
  for (const Row& row : rows) mean += row.weight * row.log_width / total;
  for (const Row& row : rows) {
    const double own = std::exp(row.log_width);
    change += row.weight * std::abs(std::log(stretch(row.value + own) / stretch(row.value - own)));
    const double left = row.log_width - std::log(width_ * stretch(row.value));
    explained += row.weight * (std::pow(row.log_width - mean, 2) - 2.0 * left * left);
  }
  // The value must account for half the variance of the log widths.
  if (explained < 0.0 || change > tuning::steepest_profile * total ||
      std::ranges::max(knots_, {}, &Knot::width).width < tuning::least_stretch)
    knots_.clear();
}

double NoiseProfile::stretch(double value) const {
  if (knots_.empty()) return 1.0;
  const auto after = std::ranges::upper_bound(knots_, value, {}, &Knot::value);
  if (after == knots_.begin()) return after->width;
  if (after == knots_.end()) return knots_.back().width;
  const Knot& before = after[-1];
  return std::lerp(before.width, after->width,
                   (value - before.value) / (after->value - before.value));
}

}  // namespace lepski::inline inference
