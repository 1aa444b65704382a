#include "estimators/automatic/shapes/edges.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "estimators/automatic/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

constexpr std::size_t bins = 256;

/// The outermost values on one side, as distances from the extreme, until they hold `rows` rows and
/// span `least_span`.
std::vector<Tally> outermost(const Sample& part, std::size_t axis, std::span<const double> counts,
                             bool upper, double rows, double least_span) {
  const Range range = range_of(part, axis);
  std::size_t taken = 0;
  for (double held = 0.0; taken < bins && held < rows; ++taken) {
    held += counts[upper ? bins - 1 - taken : taken];
  }
  const double span =
      std::max(range.width() * static_cast<double>(taken + 1) / bins, 1.4 * least_span);
  std::vector<Tally> values = upper ? tallies(part, axis, range.upper - span, range.upper)
                                    : tallies(part, axis, range.lower, range.lower + span);
  if (upper) std::ranges::reverse(values);
  double held = 0.0;
  std::size_t kept = 0;
  for (Tally& tally : values) {
    tally.value = upper ? range.upper - tally.value : tally.value - range.lower;
    held += tally.rows;
    ++kept;
    if (held >= rows * (1.0 - 1e-9) && tally.value >= least_span) break;
  }
  values.resize(kept);
  return values;
}

/// How far past the extreme the density jumps, if it does. Near an edge the rows' distances follow
/// a power law, with exponent 1 at a jump and at least 2 where the density falls to zero.
std::optional<double> jump_distance(const std::vector<Tally>& values, double step, double blur,
                                    double evidence) {
  if (values.size() < 3) return std::nullopt;
  double rows = 0.0;
  for (const Tally& tally : values) rows += tally.rows;
  const double span = values.back().value + step;
  const double margin = step > 0.0 ? 0.5 * step : span / rows;
  double log_sum = 0.0;
  double held = 0.0;
  for (const Tally& tally : values) {
    // A steep but smooth rise passes for a jump from afar, yet its first rows are too far apart.
    held += tally.rows;
    const double expected = rows * (tally.value + step - blur) / span;
    if (expected > 1.4 * held + 3.0 * std::sqrt(held) + 1.0) return std::nullopt;
    log_sum += tally.rows * std::log((span + (step > 0.0 ? 0.0 : margin)) / (tally.value + margin));
  }
  if (log_sum - rows * std::numbers::ln2 < evidence) return std::nullopt;
  return margin;
}

/// Where each marginal density of clean rows starts or ends with a jump; infinite elsewhere.
Limits find_edges(const Sample& part, const Rounding& rounding) {
  Limits edges{};
  const double size = effective_size(part);
  if (has_noise(part) || size < tuning::least_rows_for_edges) return edges;

  const double evidence =
      tuning::edge_evidence + tuning::small_sample_edge_evidence[part.dimension() - 1] / size;
  const double rows = std::min(size / 2.5, 4.0 * std::sqrt(size));
  for (std::size_t axis = 0; axis < part.dimension(); ++axis) {
    const Range range = range_of(part, axis);
    const std::vector<double> counts = histogram(part, axis, bins);
    // Merged rows are known only to within their cells.
    const double cell = cell_width(part, axis);
    const double step = rounding.step[axis];
    const double least_span = std::max(2.9 * rounding.resolution[axis], 6.0 * cell);
    if (!(least_span < 0.5 * range.width())) continue;
    for (const bool upper : {false, true}) {
      const auto distance = jump_distance(outermost(part, axis, counts, upper, rows, least_span),
                                          step, step > 0.0 ? 0.0 : cell, evidence);
      if (!distance) continue;
      (upper ? edges[axis].upper : edges[axis].lower) =
          upper ? range.upper + *distance : range.lower - *distance;
    }
  }
  return edges;
}

}  // namespace

Limits limits_of(const Sample& part, const Rounding& rounding, std::span<const Bounds> bounds) {
  Limits limits = find_edges(part, rounding);
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    // An edge that is no farther from a bound than chance allows is that bound.
    const Range range = range_of(part, j);
    const Bounds edge = limits[j];
    limits[j] = bounds[j];
    if (bounds[j].periodic) continue;
    if (range.lower - bounds[j].lower > tuning::edge_margins * (range.lower - edge.lower))
      limits[j].lower = edge.lower;
    if (bounds[j].upper - range.upper > tuning::edge_margins * (edge.upper - range.upper))
      limits[j].upper = edge.upper;
    if (std::isinf(bounds[j].lower)) limits[j].lower = edge.lower;
    if (std::isinf(bounds[j].upper)) limits[j].upper = edge.upper;
  }
  return limits;
}

void report_edges(const Limits& limits, const Sample& whole, std::span<const Bounds> bounds,
                  std::vector<Bounds>& edges) {
  for (std::size_t j = 0; j < edges.size(); ++j) {
    const Range range = range_of(whole, j);
    const Bounds given = bounds.empty() ? Bounds{} : bounds[j];
    if (limits[j].lower > given.lower && limits[j].lower <= range.lower)
      edges[j].lower = limits[j].lower;
    if (limits[j].upper < given.upper && limits[j].upper >= range.upper)
      edges[j].upper = limits[j].upper;
  }
}

}  // namespace lepski::inline automatic
