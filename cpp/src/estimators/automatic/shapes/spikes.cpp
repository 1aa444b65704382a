#include "estimators/automatic/shapes/spikes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "estimators/automatic/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/parts.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline automatic {
namespace {

struct Spike {
  Range range;
  double rows = 0.0, expected = 0.0, evidence = 0.0;
};

/// Compares each window of two blocks with the busier of its flanks, so that a step is no spike.
/// `below[k]` counts the rows in the first k bins.
void scan(const std::vector<double>& below, std::size_t block, std::size_t flank,
          const Range& range, Spike& best) {
  const std::size_t blocks = (below.size() - 1) / block;
  const auto rows_in = [&](std::size_t first, std::size_t count) {
    return below[(first + count) * block] - below[first * block];
  };
  for (std::size_t k = flank + 1; k + flank + 3 <= blocks; ++k) {
    const double rows = rows_in(k, 2);
    if (rows < tuning::least_spike_rows) continue;
    const double expected = (std::max(rows_in(k - flank - 1, flank), rows_in(k + 3, flank)) + 1.0) *
                            2.0 / static_cast<double>(flank);
    if (rows < 2.0 * expected) continue;
    const double evidence = rows * std::log(rows / expected) - rows + expected;
    if (evidence <= best.evidence) continue;
    const double width = range.width() / static_cast<double>(blocks);
    const double lower = range.lower + width * (static_cast<double>(k) - 1.0);
    best = {.range = {lower, lower + 4.0 * width},
            .rows = rows_in(k - 1, 4),
            .expected = 2.0 * expected,
            .evidence = evidence};
  }
}

}  // namespace

std::optional<std::pair<Sample, Sample>> split_off_spike(const Sample& part, double least,
                                                         double most) {
  constexpr std::size_t bins = 4096;
  const Range range = range_of(part, 0);
  std::vector<double> below = histogram(part, 0, bins);
  below.push_back(0.0);
  std::exclusive_scan(below.begin(), below.end(), below.begin(), 0.0);
  Spike spike{.range = {}, .evidence = tuning::spike_evidence};
  for (std::size_t block = 1; block < bins; block *= 2) {
    const double width = range.width() * static_cast<double>(block) / bins;
    // Short flanks keep a peak that the lattice does resolve from standing out.
    const auto flank = static_cast<std::size_t>(std::clamp(2.0 * most / width, 2.0, 16.0));
    if (width >= least && width <= most) scan(below, block, flank, range, spike);
  }
  if (spike.rows <= spike.expected) return std::nullopt;
  const auto excess = [&](std::span<const double> point) {
    return point[0] >= spike.range.lower && point[0] <= spike.range.upper
               ? 1.0 - spike.expected / spike.rows
               : 0.0;
  };
  Sample narrow = reweighted(part, excess);
  // A heap of repeats, or one heavy row, has the weight of a spike but not its rows.
  if (narrow.groups.empty() ||
      effective_size(narrow) < std::max(tuning::least_spike_rows, 0.5 * spike.rows))
    return std::nullopt;
  return std::pair{std::move(narrow),
                   reweighted(part, [&](auto point) { return 1.0 - excess(point); })};
}

}  // namespace lepski::inline automatic
