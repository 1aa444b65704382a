// fit_partial: checks rows that have gaps, has them completed, and fits those.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "api/checks.hpp"
#include "base/median.hpp"
#include "base/messages.hpp"
#include "estimators/automatic/imputation.hpp"
#include "inference/dependence/batching.hpp"
#include "lepski/execution.hpp"
#include "lepski/fit.hpp"
#include "noise/given.hpp"
#include "sample/gaps.hpp"
#include "sample/scan.hpp"
#include "sample/statistics.hpp"
#include "summary/counts.hpp"

namespace lepski {
namespace {

constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// Two columns that fewer rows have both of show nothing of their dependence.
constexpr std::size_t fewest_pairs = 3;

/// 1 GiB of values.
constexpr double most_values = 1 << 27;

/// The caller's cells, with a stand-in for each gap and for its error bar, so that the checks and
/// the grouping of complete rows serve.
struct Cells {
  std::size_t dimension;
  std::vector<double> values;
  std::vector<bool> observed;

  Cells(const Rows& rows, ErrorBars& bars, std::span<const std::string> names)
      : dimension(rows.dimension), values(rows.count * dimension), observed(values.size()) {
    copy_rows(rows, values.data());
    const std::size_t line = bars.covariances ? dimension : 1;
    if (!bars.values.empty() && bars.values.size() != values.size() * line) {
      refuse(bars.covariances ? "cov" : "sd", " has ", bars.values.size(), " values, but ",
             rows.count, " rows need ", values.size() * line);
    }
    for (std::size_t j = 0; j < dimension; ++j) {
      if (!stand_in(j, bars)) refuse(column_name(names, j), " has no observed value: drop it");
    }
  }

 private:
  /// The gaps of a column get evenly spaced quantiles of its values, and its median error bar.
  bool stand_in(std::size_t j, ErrorBars& bars) {
    const auto bar = [&](std::size_t cell, std::size_t k) -> double& {
      return bars.values[bars.covariances ? cell * dimension + k : cell];
    };
    std::vector<double> seen, widths;
    std::vector<std::size_t> gaps;
    for (std::size_t cell = j; cell < values.size(); cell += dimension) {
      const double width = bars.values.empty() ? 0.0 : bar(cell, j);
      observed[cell] = !std::isnan(values[cell]) && !(width > largest_value);
      if (!observed[cell]) gaps.push_back(cell);
      if (!observed[cell] || !(std::abs(values[cell]) <= largest_value)) continue;
      seen.push_back(values[cell]);
      widths.push_back(width >= 0.0 ? width : 0.0);
    }
    if (seen.empty()) return false;
    if (!gaps.empty()) std::ranges::sort(seen);
    const double usual = median_of(std::move(widths));
    for (std::size_t k = 0; k < gaps.size(); ++k) {
      values[gaps[k]] = seen[(2 * k + 1) * seen.size() / (2 * gaps.size())];
      for (std::size_t m = 0; m < dimension && bars.covariances; ++m)
        bar(gaps[k], m) = bar(gaps[k] - j + m, j) = 0.0;
      if (!bars.values.empty()) bar(gaps[k], j) = usual;
    }
    return true;
  }
};

/// A label for every row, and laws that include the error bars.
RowNoise labelled(const Rows& rows, RowNoise noise, const ErrorBars& bars) {
  for (const Noise& law : noise.laws) check_noise(law, rows.dimension);
  if (noise.labels.empty() && noise.laws.size() == 1) noise.labels.resize(rows.count);
  check_labels(noise, rows.count);
  if (bars.values.empty()) return noise;
  if (noise.laws.size() > 1) refuse("error bars cannot be added to noise that has several laws");
  if (bars.covariances && bars.law != Law::normal) refuse("covariances need a normal law");
  RowNoise own = bars.covariances ? RowNoise::from_covariances(rows, bars.values)
                                  : RowNoise::from_error_bars(rows, bars.values, bars.law);
  for (Noise& law : own.laws) {
    law = std::move(law) + noise.laws[0];
    law.alpha = noise.laws[0].alpha;
  }
  return own;
}

/// Each row that has a weight and an observed cell, as often as its count says. `origins` gets
/// the row of each point, group after group.
Sample sample_of(const Rows& rows, const Cells& cells, const RowNoise& noise, bool with_gaps,
                 std::vector<std::size_t>& origins) {
  origins.clear();
  const std::size_t dimension = rows.dimension;
  const double largest = largest_weight(rows);
  Sample sample;
  for (const Noise& law : noise.laws) {
    WeightedPoints& data = sample.groups.emplace_back(Group{{}, law}).data;
    data.dimension = dimension;
    data.lower.assign(dimension, largest_value);
    data.upper.assign(dimension, -largest_value);
  }
  for (std::size_t i = 0; i < rows.count; ++i) {
    const auto seen = cells.observed.begin() + static_cast<std::ptrdiff_t>(i * dimension);
    const double weight = rows.weights.empty() ? 1.0 : rows.weights[i] / largest;
    if (!(weight >= least_weight) ||
        std::count(seen, seen + static_cast<std::ptrdiff_t>(dimension), true) == 0)
      continue;
    WeightedPoints& data = sample.groups[noise.labels[i]].data;
    for (auto n = rows.counts.empty() ? 1U : static_cast<std::size_t>(rows.counts[i]); n > 0; --n) {
      for (std::size_t j = 0, cell = i * dimension; j < dimension; ++j, ++cell) {
        data.points.push_back(cells.observed[cell] || !with_gaps ? cells.values[cell] : gap);
        data.lower[j] = std::min(data.lower[j], data.points.back());
        data.upper[j] = std::max(data.upper[j], data.points.back());
      }
      data.weights.push_back(weight);
      data.squared_weights.push_back(weight * weight);
      ++data.rows;
      origins.push_back(i);
    }
  }
  std::ranges::stable_sort(origins, {}, [&](std::size_t i) { return noise.labels[i]; });
  std::erase_if(sample.groups, [](const Group& group) { return group.data.rows == 0; });
  return sample;
}

/// The least share of the weight that has both cells of a pair of columns.
double least_paired_share(const WeightedPoints& data, std::span<const std::string> names) {
  Matrix counts(data.dimension), weights(data.dimension);
  for (std::size_t i = 0; i < data.size(); ++i) {
    const auto row = data.point(i);
    for (std::size_t j = 0; j < row.size(); ++j) {
      for (std::size_t k = 0; k < j && !std::isnan(row[j]); ++k) {
        counts(j, k) += std::isnan(row[k]) ? 0.0 : 1.0;
        weights(j, k) += std::isnan(row[k]) ? 0.0 : data.weights[i];
      }
    }
  }
  double least = total_weight(data);
  for (std::size_t j = 0; j < data.dimension; ++j) {
    for (std::size_t k = 0; k < j; ++k) {
      least = std::min(least, weights(j, k));
      if (counts(j, k) >= fewest_pairs) continue;
      refuse(column_name(names, k), " and ", column_name(names, j), " are observed together in ",
             counts(j, k), " row(s), and their dependence needs at least ", fewest_pairs,
             ": drop one of them");
    }
  }
  return least / total_weight(data);
}

Density fit_labelled(const Rows& rows, const RowNoise& noise, const Options& options,
                     const Dependence& dependence) {
  return noise.laws.size() == 1 ? fit(rows, noise.laws[0], options, dependence)
                                : fit(rows, noise, options, dependence);
}

/// As `fit` takes the caller's rows, in the caller's order and precision.
template <typename Number>
Density fit_complete(const Sample& sample, std::span<const std::size_t> origins,
                     const Options& options, const Dependence& dependence, const Number* /*type*/) {
  const WeightedPoints all = pooled(sample);
  RowNoise noise;
  std::vector<std::uint16_t> groups;
  for (const auto& [data, law] : sample.groups) {
    groups.resize(groups.size() + data.size(), static_cast<std::uint16_t>(noise.laws.size()));
    noise.laws.push_back(law);
  }
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return origins[i]; });
  std::vector<Number> values;
  std::vector<double> weights;
  std::vector<std::int64_t> clusters;
  for (const std::size_t i : order) {
    values.insert(values.end(), all.point(i).begin(), all.point(i).end());
    weights.push_back(all.weights[i]);
    noise.labels.push_back(groups[i]);
    if (!dependence.clusters.empty()) clusters.push_back(dependence.clusters[origins[i]]);
  }
  Rows rows(values, all.dimension);
  if (std::ranges::min(weights) < 1.0) rows.weights = weights;
  return fit_labelled(rows, noise, options, {dependence.chain, clusters});
}

}  // namespace

Density fit_partial(const Rows& rows, const Noise& noise, ErrorBars bars, const Options& options,
                    const Dependence& dependence) {
  return fit_partial(rows, RowNoise{{noise}, {}}, std::move(bars), options, dependence);
}

Density fit_partial(const Rows& rows, const RowNoise& noise, ErrorBars bars, const Options& options,
                    const Dependence& dependence) {
  check_shape(rows.count, rows.dimension);
  check_dependence(dependence, rows.count);
  const Options checked = checked_options(options, rows.dimension);
  const ScopedExecution execution(checked.threads);
  check_counts(rows);
  const Cells cells(rows, bars, checked.names);
  const Rows stand_ins(cells.values, rows.dimension);
  scan(stand_ins, checked.names);
  const RowNoise own = labelled(stand_ins, noise, bars);
  if (std::ranges::count(cells.observed, false) == 0)
    return fit_labelled(rows, own, options, dependence);
  if (static_cast<double>(total_count(rows) * rows.dimension) > most_values && !rows.counts.empty())
    refuse("counts add up to too many rows to fill their gaps one by one. Pass them as weights");
  const bool single_precision = std::holds_alternative<const float*>(rows.data);

  std::vector<std::size_t> origins;
  Sample sample = sample_of(rows, cells, own, false, origins);
  check_sample(sample, checked, single_precision);
  sample = sample_of(rows, cells, own, true, origins);
  const double share = least_paired_share(pooled(sample), checked.names);
  if (std::ranges::any_of(sample.groups, [](const Group& g) { return has_gaps(g.data.points); })) {
    if (checked.rule != Rule::automatic) {
      refuse(
          "only the default rule takes rows with gaps, without a bandwidth or candidates: drop "
          "such rows, or pass nan_policy='omit'");
    }
    settle_bounds(sample, checked, single_precision);
    sample = imputed(sample, checked.bounds, {});
  }
  const Density complete = std::visit(
      [&](const auto* type) { return fit_complete(sample, origins, options, dependence, type); },
      rows.data);
  // Drawn cells are no evidence, so intervals must take the rows for fewer.
  return {with_inflated_variance(complete.sample(), 1.0 / share), complete.options(),
          complete.estimate(), complete.batches()};
}

}  // namespace lepski
