#include "estimators/rules/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/messages.hpp"
#include "sample/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/parts.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline rules {

Search search_from(const Options& options, std::size_t dimension,
                   const tuning::RuleConstants& constants) {
  if (options.rule == Rule::pointwise && options.family == Family::convolution) {
    refuse("family='convolution' does not apply to rule='pointwise', which compares joins");
  }
  // Convolutions are a little more accurate in one dimension. In more they only cost time.
  const Family usual = dimension == 1 ? Family::convolution : Family::join;
  Search search{options.p, options.family.value_or(usual), options.isotropic, {}, constants};
  if (options.candidates.empty()) return search;
  const Candidates& given =
      search.candidates.emplace(sorted_candidates(options.candidates, options.isotropic));
  if (given.most_levels() > tuning::most_levels || given.count() > tuning::most_candidates) {
    refuse("candidates may hold ", tuning::most_levels, " bandwidths an axis and ",
           tuning::most_candidates, " vectors in all; got ", given.most_levels(), " and ",
           given.count());
  }
  return search;
}

std::vector<Portion> parts_of(Sample sample, const Target& target, const Box& whole) {
  const std::size_t dimension = target.dimension;
  const double total = total_weight(sample);
  Coordinates cells{};
  for (std::size_t j = 0; j < dimension; ++j) cells[j] = cell_width(sample, j);
  std::vector<Portion> parts;
  for (Sample& rows : split_into_parts(std::move(sample), target.field_bounds(),
                                       {target.resolution.data(), dimension})) {
    const double share = total_weight(rows) / total;
    Coordinates scales = scales_of(rows);
    // A part within one of the summary's cells has no scale of its own.
    for (std::size_t j = 0; j < dimension; ++j) scales[j] = scales[j] > cells[j] ? scales[j] : 0.0;
    parts.push_back({std::move(rows), share, scales});
  }
  // The log of a part's term in the squared L2 norm. A handful of rows can be close by chance,
  // and a few of a summary's cells by design.
  const auto energy = [&](const Portion& part) {
    double value = 2.0 * std::log(part.share);
    for (std::size_t j = 0; j < dimension; ++j) {
      value -= part.scales[j] > 0.0 ? (2 * target.order[j] + 1) * std::log(part.scales[j]) : 1e6;
    }
    const bool slight = effective_size(part.rows) < sample::tuning::least_rows_to_split ||
                        (cells != Coordinates{} && part.share < 0.01);
    return slight ? value - 1e5 : value;
  };
  if (parts.size() > 1) std::swap(parts.front(), *std::ranges::max_element(parts, {}, energy));
  for (Portion& part : parts) {
    for (std::size_t j = 0; j < dimension; ++j) {
      if (part.scales[j] == 0.0) part.scales[j] = parts.front().scales[j];
      if (part.scales[j] == 0.0) part.scales[j] = 0.25 * (whole.upper[j] - whole.lower[j]);
      // A borrowed scale may be below the last digit of a far part's values.
      const Range range = range_of(part.rows, j);
      const double distance = std::max(-range.lower, range.upper);
      part.scales[j] = std::max(part.scales[j], 64 * tuning::least_relative_cell * distance);
    }
  }
  return parts;
}

void require_room(double values, double limit) {
  if (values <= limit) return;
  refuse("candidates: comparing these bandwidths on these data needs ", values,
         " grid values, and the limit is ", limit,
         ". Give fewer candidates, or drop the smallest or the largest");
}

}  // namespace lepski::inline rules
