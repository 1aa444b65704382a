#include "inference/dependence/batches.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "base/threads.hpp"
#include "field/normal_axis.hpp"
#include "field/student_tail.hpp"
#include "inference/constants.hpp"
#include "sample/statistics.hpp"
#include "sample/weighted_points.hpp"
#include "summary/summarise.hpp"

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double sum_of(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

/// The distinct ones among the middle quantiles of `bins` equal shares, from a few of the points.
std::vector<double> bin_centres(std::span<const WeightedPoints> columns, std::size_t bins) {
  constexpr std::size_t points_per_batch = 128;
  std::vector<std::pair<double, double>> points;
  double total = 0.0;
  for (const WeightedPoints& column : columns) {
    const std::size_t stride = 1 + column.size() / points_per_batch;
    for (std::size_t i = 0; i < column.size(); i += stride) {
      total +=
          points.emplace_back(column.points[i], static_cast<double>(stride) * column.weights[i])
              .second;
    }
  }
  std::ranges::sort(points);
  std::vector<double> centres;
  double below = 0.5;
  for (const auto& [value, weight] : points) {
    const double before = std::exchange(below, below + static_cast<double>(bins) * weight / total);
    // The ends serve a column that is nearly all one value.
    const bool wanted = std::floor(below) > std::floor(before) ||
                        (centres.size() == 1 && value == points.back().first);
    if (wanted && (centres.empty() || value > centres.back())) centres.push_back(value);
  }
  if (centres.size() == 1 && points.front().first < centres.front())
    centres.insert(centres.begin(), points.front().first);
  return centres;
}

double column_design_effect(std::span<const WeightedPoints> columns, std::size_t bins) {
  const std::vector<double> centres = bin_centres(columns, bins);
  if (centres.size() < 2) return 1.0;
  // With c for what a row counts in a bin: sums of w c in each batch, and of w^2 c and w^2 c^2.
  std::vector totals(centres.size(), std::vector<double>(columns.size()));
  std::vector<double> linear(centres.size());
  std::vector<double> quadratic(centres.size());
  std::vector<double> weights;
  for (const WeightedPoints& column : columns) {
    for (std::size_t i = 0; i < column.size(); ++i) {
      const double x = column.points[i];
      const auto k = static_cast<std::size_t>(
          std::upper_bound(centres.begin() + 1, centres.end() - 1, x) - centres.begin());
      const double part = std::clamp((centres[k] - x) / (centres[k] - centres[k - 1]), 0.0, 1.0);
      for (const auto& [bin, count] : {std::pair{k - 1, part}, std::pair{k, 1.0 - part}}) {
        totals[bin][weights.size()] += column.weights[i] * count;
        linear[bin] += column.squared_weights[i] * count;
        quadratic[bin] += column.squared_weights[i] * count * count;
      }
    }
    weights.push_back(total_weight(column));
  }
  const double weight = sum_of(weights);
  const double squares = sum_of(linear);
  double found = 0.0;
  double independent = 0.0;
  for (std::size_t bin = 0; bin < centres.size(); ++bin) {
    const double share = sum_of(totals[bin]) / weight;
    found += jackknife_variance(totals[bin], weights) / share;
    independent += (quadratic[bin] / share - 2.0 * linear[bin] + share * squares) / weight / weight;
  }
  return found > independent && independent > 0.0 ? found / independent : 1.0;
}

std::vector<double> design_effects(const Batches& batches, std::size_t bins) {
  std::vector<double> effects(batches.samples.front().dimension());
  parallel_for(effects.size(), 1, [&](std::size_t axis, std::size_t /*end*/, int /*thread*/) {
    std::vector<WeightedPoints> columns(batches.samples.size());
    for (std::size_t b = 0; b < columns.size(); ++b) {
      for (const auto& [data, noise] : batches.samples[b].groups)
        append_points(columns[b], projected(data, {&axis, 1}));
    }
    effects[axis] = column_design_effect(columns, bins);
  });
  return effects;
}

/// Kish's effective number of rows.
double size_of(const Batches& batches) {
  double weight = 0.0;
  double squares = 0.0;
  for (const Sample& sample : batches.samples) {
    const double own = total_weight(sample);
    weight += own;
    squares += own * (own / effective_size(sample));
  }
  return weight * (weight / squares);
}

}  // namespace

Sample merged(std::span<const Sample> samples) {
  Sample whole;
  std::map<std::vector<double>, std::size_t> places;
  for (const Sample& sample : samples) {
    for (const auto& [data, noise] : sample.groups) {
      const auto [place, fresh] = places.try_emplace(noise.packed(), whole.groups.size());
      if (fresh) whole.groups.push_back({{}, noise});
      append(whole.groups[place->second].data, data);
    }
  }
  for (auto& [data, noise] : whole.groups) {
    if (data.dimension <= max_lattice_dimension) data = compacted(data, Columns::keep);
  }
  return whole;
}

Batches changed(const Batches& batches, const std::function<Sample(const Sample&)>& change) {
  Batches result{batches.kind};
  for (const Sample& sample : batches.samples) {
    if (Sample own = change(sample); !own.groups.empty()) result.samples.push_back(std::move(own));
  }
  return result.samples.size() < 2 ? Batches() : result;
}

double jackknife_variance(std::span<const double> totals, std::span<const double> weights) {
  const double weight = sum_of(weights);
  const double mean = sum_of(totals) / weight;
  double sum = 0.0;
  for (std::size_t b = 0; b < totals.size(); ++b) {
    // The floor is for a batch so heavy that the others vanish in rounding.
    const double others = std::max(weight - weights[b], 1e-6 * weight);
    sum += std::pow((totals[b] - mean * weights[b]) / others, 2);
  }
  return sum * (1.0 - 1.0 / static_cast<double>(totals.size()));
}

double degrees_of_freedom(const Batches& batches) {
  if (batches.samples.empty()) return infinity;
  double sum = 0.0;
  double squares = 0.0;
  for (const Sample& sample : batches.samples) {
    const double weight = total_weight(sample);
    sum += weight;
    squares += weight * weight;
  }
  return std::max(sum * sum / squares - 1.0, 1.0);
}

double student_deviations(double level, double degrees) {
  const double normal = -normal_quantile(0.5 * (1.0 - level), -infinity, infinity);
  // Fisher's (1925) expansion is then good to 1e-4 of itself.
  if (degrees > 400.0) return normal * (1.0 + 0.25 * (normal * normal + 1.0) / degrees);
  Lanes tail;
  LEPSKI_EACH_LANE(i) tail[i] = 0.5 * (1.0 - level);
  return -std::sqrt(degrees) * StudentTail(degrees).quantile(tail)[0];
}

double coarse_design_effect(const Batches& batches) {
  return std::ranges::max(design_effects(batches, tuning::coarse_bins));
}

double fine_design_effect(const Batches& batches) {
  const std::vector<double> effects = design_effects(batches, tuning::fine_bins);
  double mean = 1.0;
  for (const double effect : effects)
    mean *= std::pow(effect, 1.0 / static_cast<double>(effects.size()));
  return std::max(std::min(mean, size_of(batches) / tuning::least_smoothed_rows), 1.0);
}

double draws_in(const Batches& batches) { return size_of(batches) / coarse_design_effect(batches); }

}  // namespace lepski::inline inference
