#include "lepski/fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "api/checks.hpp"
#include "api/fitting.hpp"
#include "api/misfit.hpp"
#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "estimators/estimate.hpp"
#include "inference/dependence/batching.hpp"
#include "lepski/execution.hpp"
#include "sample/scan.hpp"
#include "sample/statistics.hpp"
#include "sample/weighted_points.hpp"
#include "summary/counts.hpp"
#include "summary/summarise.hpp"

namespace lepski {
namespace {

constexpr std::size_t rows_per_wrapped_chunk = 1U << 20U;

/// The whole sample's check has refused whatever lies past the other bounds.
void wrap(Batches& batches, Options options) {
  for (Bounds& bounds : options.bounds) bounds = bounds.periodic ? bounds : Bounds{};
  for (Sample& sample : batches.samples) settle_bounds(sample, options, false);
}

/// Whether cells laid over the whole range would be coarse beside the period of some axis.
bool winds(const WeightedPoints& data, std::span<const Bounds> bounds) {
  for (std::size_t axis = 0; axis < bounds.size() && !data.cell.empty(); ++axis) {
    const double period = bounds[axis].upper - bounds[axis].lower;
    if (bounds[axis].periodic && data.upper[axis] - data.lower[axis] > 2.0 * period) return true;
  }
  return false;
}

WeightedPoints wrapped_points(const Rows& rows, std::span<const Bounds> bounds) {
  Summary summary;
  std::vector<double> values;
  for (std::size_t first = 0; first < rows.count; first += rows_per_wrapped_chunk) {
    const Rows part = slice(rows, first, std::min(rows_per_wrapped_chunk, rows.count - first));
    values.resize(part.count * part.dimension);
    copy_rows(part, values.data());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = wrapped(values[i], bounds[i % part.dimension]);
    }
    Rows chunk(values, part.dimension);
    chunk.weights = part.weights;
    chunk.counts = part.counts;
    summary.add(chunk);
  }
  return summary.data();
}

/// Only the default rule looks at a column on its own, and only at one without noise.
Columns columns_for(const Noise& noise, const Options& options, std::size_t dimension) {
  // Noise of the wrong size is refused later.
  const bool clean = noise.none() || noise.offset.size() != dimension ||
                     std::ranges::min(noise.width(dimension)) == 0.0;
  return options.rule == Rule::automatic && clean ? Columns::keep : Columns::skip;
}

WeightedPoints points_of_rows(const Rows& rows, const Noise& noise, const Options& options) {
  if (options.constants == Constants::theory) return row_for_row(rows, options.names);
  WeightedPoints data = summarise(rows, options.names, columns_for(noise, options, rows.dimension));
  return winds(data, options.bounds) ? wrapped_points(rows, options.bounds) : std::move(data);
}

/// Only the ratios of weights matter, so those whose squares would leave the range of a double are
/// rescaled into `storage`.
Rows with_tame_weights(Rows rows, std::vector<double>& storage) {
  const double largest = largest_weight(rows);
  if (largest == 0.0 || (largest > 1e-20 && largest < 1e20)) return rows;
  storage.assign(rows.weights.begin(), rows.weights.end());
  for (double& weight : storage) weight /= largest;
  rows.weights = storage;
  return rows;
}

Sample grouped(const Rows& rows, const RowNoise& noise, const Options& options) {
  check_labels(noise, rows.count);
  scan(rows, options.names);
  const std::vector<WeightedPoints> parts = split_rows(rows, noise.labels, noise.laws.size());
  Rows counted = rows;
  counted.weights = rows.counts;
  const std::vector<WeightedPoints> counts = rows.counts.empty()
                                                 ? std::vector<WeightedPoints>(parts.size())
                                                 : split_rows(counted, noise.labels, parts.size());
  Sample sample;
  for (std::size_t label = 0; label < parts.size(); ++label) {
    Rows part(parts[label].points, rows.dimension);
    part.weights = parts[label].weights;
    part.counts = counts[label].weights;
    WeightedPoints data = points_of_rows(part, noise.laws[label], options);
    if (data.size() > 0) sample.groups.push_back({std::move(data), noise.laws[label]});
  }
  return sample;
}

/// `to_sample` takes some rows, their places among all or none if they are all, and the options.
Density fit_rows(Rows rows, const Options& given, const Dependence& dependence,
                 const auto& to_sample) {
  check_shape(rows.count, rows.dimension);
  Options options = checked_options(given, rows.dimension);
  const ScopedExecution execution(options.threads);
  check_counts(rows);
  if (options.rule == Rule::automatic && is_frequency_table(rows)) {
    std::swap(rows.weights, rows.counts);
  }
  std::vector<double> storage;
  rows = with_tame_weights(rows, storage);
  Sample sample = to_sample(rows, std::span<const std::size_t>(), options);
  if (options.constants == Constants::theory && (dependence.chain || !dependence.clusters.empty()))
    refuse("constants='theory' holds for independent rows, and takes neither chain nor clusters");
  Batches batches = batches_of(rows, dependence, [&](const Rows& part, auto chosen) {
    return to_sample(part, chosen, options);
  });
  return fit_checked(std::move(sample), std::move(batches), std::move(options),
                     std::holds_alternative<const float*>(rows.data));
}

}  // namespace

Estimate estimate_for(const Sample& sample, const Batches& batches, const Options& options,
                      std::span<const int> order) {
  const std::optional<Sample> dependent = rows_for_selection(sample, batches);
  return estimate(dependent ? *dependent : sample, options, order);
}

Density fit_checked(Sample sample, Batches batches, Options options, bool single_precision) {
  check_sample(sample, options, single_precision);
  wrap(batches, options);
  Estimate result = estimate_for(sample, batches, options);
  if (const auto notice = short_chain_notice(batches)) result.notices.push_back(*notice);
  Density density(std::move(sample), std::move(options), std::move(result), std::move(batches));
  const std::optional<Notice> misfit = misfit_of(density);
  if (!misfit) return density;
  Estimate noted = density.estimate();
  noted.notices.push_back(*misfit);
  return {density.sample(), density.options(), std::move(noted), density.batches()};
}

Density fit(const Rows& rows, const Noise& noise, const Options& options,
            const Dependence& dependence) {
  return fit_rows(rows, options, dependence,
                  [&](const Rows& tame, auto /*chosen*/, const Options& checked) {
                    Sample sample;
                    sample.groups.push_back({points_of_rows(tame, noise, checked), noise});
                    return sample;
                  });
}

Density fit(const Rows& rows, const RowNoise& noise, const Options& options,
            const Dependence& dependence) {
  return fit_rows(rows, options, dependence,
                  [&](const Rows& tame, auto chosen, const Options& checked) {
                    if (chosen.empty()) return grouped(tame, noise, checked);
                    RowNoise own{noise.laws, {}};
                    for (const std::size_t row : chosen) own.labels.push_back(noise.labels[row]);
                    return grouped(tame, own, checked);
                  });
}

Density fit(const Summary& summary, const Noise& noise, const Options& options) {
  check_shape(summary.rows(), summary.data().dimension);
  const Options checked = checked_options(options, summary.data().dimension);
  const WeightedPoints& data = summary.data();
  const bool theory = checked.constants == Constants::theory;
  if (theory && (!data.cell.empty() || data.rows != data.size())) {
    refuse("constants='theory' needs the rows themselves, which a summary this large has merged");
  }
  if (winds(data, checked.bounds)) {
    refuse("the summarised rows span several periods: wrap them before they are summarised");
  }
  const ScopedExecution execution(checked.threads);
  const Columns columns = columns_for(noise, checked, data.dimension);
  return fit_checked({{{theory ? data : compacted(data, columns), noise}}}, {}, checked);
}

Density fit(Sample sample, const Options& options) {
  if (sample.groups.empty()) check_shape(0, 1);
  for (const Group& group : sample.groups) {
    check_points(group.data);
    if (group.data.size() == 0 || group.data.dimension != sample.dimension()) {
      refuse("every group of a sample needs points, all of one dimension");
    }
  }
  Options checked = checked_options(options, sample.dimension());
  const ScopedExecution execution(checked.threads);
  return fit_checked(std::move(sample), {}, std::move(checked));
}

}  // namespace lepski
