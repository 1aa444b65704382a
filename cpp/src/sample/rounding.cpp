#include "sample/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "sample/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/residue.hpp"

namespace lepski::inline sample {
namespace {

/// Counts distinct values, but gives up just past `limit`: continuous data must not pay for a sort.
std::size_t count_distinct(const Sample& sample, std::size_t axis, std::size_t limit) {
  const std::size_t slots = std::bit_ceil(4 * (limit + 1));
  const int shift = 64 - std::countr_zero(slots);
  // Holds bit patterns plus one; only a NaN could wrap round to the empty mark.
  std::vector<std::uint64_t> table(slots);
  std::size_t distinct = 0;
  for (const auto& [data, noise] : sample.groups) {
    for (std::size_t i = 0; i < data.size() && distinct <= limit; ++i) {
      const auto key = std::bit_cast<std::uint64_t>(data.point(i)[axis]) + 1;
      std::size_t slot = ((key ^ (key >> 32U)) * 0x9e3779b97f4a7c15U) >> shift;
      while (table[slot] != 0 && table[slot] != key) slot = (slot + 1) & (slots - 1);
      distinct += table[slot] == 0 ? 1 : 0;
      table[slot] = key;
    }
  }
  return distinct;
}

std::vector<Tally> without_residue(std::span<const Tally> tallied, double rows) {
  std::vector<double> values(tallied.size());
  std::ranges::transform(tallied, values.begin(), &Tally::value);
  std::vector<Tally> kept;
  for (std::size_t i = 0; const std::size_t end : residue_runs(values, rows)) {
    kept.push_back({values[i], 0.0});
    for (; i < end; ++i) kept.back().rows += tallied[i].rows;
  }
  return kept;
}

/// The gap between neighbours at a quantile, counting each gap by the rows of its lighter end.
double gap_quantile(const std::vector<Tally>& values, double quantile) {
  std::vector<Tally> gaps;
  double total = 0.0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    gaps.push_back(
        {values[i].value - values[i - 1].value, std::min(values[i].rows, values[i - 1].rows)});
    total += gaps.back().rows;
  }
  std::ranges::sort(gaps, {}, &Tally::value);
  double below = 0.0;
  for (const Tally& gap : gaps) {
    below += gap.rows;
    if (below >= quantile * total * (1.0 - 1e-9)) return gap.value;
  }
  return gaps.back().value;
}

/// `step`, averaged over the gaps, if most gaps are whole steps; else 0.
double confirmed_step(const std::vector<Tally>& values, double step) {
  double whole_gaps = 0.0;
  double length = 0.0;
  double steps = 0.0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double gap = values[i].value - values[i - 1].value;
    const double count = std::round(gap / step);
    if (count < 1.0 || std::abs(gap / step - count) > tuning::on_grid_tolerance) continue;
    whole_gaps += 1.0;
    length += gap;
    steps += count;
  }
  const auto gaps = static_cast<double>(values.size() - 1);
  return whole_gaps >= tuning::on_grid_share * gaps - 1e-9 ? length / steps : 0.0;
}

/// Whether one residue modulo `period` stands clear of those `known` steps to either side.
bool heaped(const std::vector<Tally>& values, double step, std::size_t period, std::size_t known) {
  std::vector<double> rows(period);
  std::vector<double> largest(period);
  std::vector<double> second(period);
  for (const Tally& tally : values) {
    const double steps = std::round((tally.value - values.front().value) / step);
    const auto residue = static_cast<std::size_t>(std::fmod(steps, static_cast<double>(period)));
    rows[residue] += tally.rows;
    second[residue] = std::max(second[residue], std::min(largest[residue], tally.rows));
    largest[residue] = std::max(largest[residue], tally.rows);
  }
  for (std::size_t residue = 0; residue < period; ++residue) {
    const double beside =
        std::max(rows[(residue + known) % period], rows[(residue + period - known) % period]);

    // A sharp mode or an atom is one tall value; a preferred digit is many. So the tallest counts
    // only as much as the next.
    const double excess = rows[residue] - (largest[residue] - second[residue]) - beside;
    if (excess > tuning::heaping_score * std::sqrt(rows[residue] + beside)) {
      return true;
    }
  }
  return false;
}

/// The heaps among continuous values, if they hold a good share of the rows: only some rows were
/// rounded, or the others have since had noise added.
std::vector<Tally> heaps_among(const std::vector<Tally>& values) {
  const std::vector<double> heaped = heaped_rows(values);
  std::vector<Tally> heaps;
  double balance = 0.0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    balance += heaped[i] - tuning::least_heaped_share * values[i].rows;
    if (heaped[i] > 0.0) heaps.push_back({values[i].value, heaped[i]});
  }
  return balance > 0.0 && heaps.size() >= tuning::least_heaps ? heaps : std::vector<Tally>();
}

/// Whether the values are further apart than the cells of the summary, whose centroids are evenly
/// spaced too.
bool wider_than_cells(const std::vector<Tally>& values, double cell, double lowest) {
  double rows = 0.0;
  double length = 0.0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double lighter = std::min(values[i].rows, values[i - 1].rows);
    rows += lighter;
    length += lighter * (values[i].value - values[i - 1].value);
  }
  const double gap = length / rows;
  return gap > 1.5 * cell && values.front().value - lowest <= tuning::on_grid_tolerance * gap;
}

double coarsest_period(const std::vector<Tally>& values, double step) {
  // A period near the rows' own spread would find their mode, not a comb.
  double total = 0.0;
  for (const Tally& tally : values) total += tally.rows;
  Range middle{values.front().value, values.front().value};
  double below = 0.0;
  for (const Tally& tally : values) {
    if (below < 0.2499 * total) middle.lower = tally.value;
    if (below < 0.7499 * total) middle.upper = tally.value;
    below += tally.rows;
  }
  std::size_t coarsest = 1;
  for (const std::size_t period : tuning::heaping_periods) {
    if (step * static_cast<double>(period) > 0.69 * middle.width()) break;
    if (heaped(values, step, period, period % coarsest == 0 ? coarsest : 1)) coarsest = period;
  }
  return step * static_cast<double>(coarsest);
}

}  // namespace

double grid_step(const std::vector<Tally>& values) {
  const double step = confirmed_step(values, gap_quantile(values, 0.5));
  return step > 0.0 ? step : confirmed_step(values, gap_quantile(values, 0.02));
}

Rounding find_rounding(const Sample& sample) {
  const std::size_t dimension = sample.dimension();
  Rounding rounding{.step = std::vector<double>(dimension),
                    .resolution = std::vector<double>(dimension)};
  std::uint64_t rows = 0;
  std::size_t points = 0;
  bool exact = true;
  for (const auto& [data, noise] : sample.groups) {
    rows += data.rows;
    points += data.size();
    exact = exact && data.cell.empty();
  }
  std::size_t limit = tuning::most_rounded_values * (exact ? 4 : 1);
  // Ties that the summary has merged already are looked at, however many.
  if (exact && points < rows) limit = std::max(limit, points);
  limit = std::min<std::size_t>(limit, rows - 1 - rows / 10);
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    if (count_distinct(sample, axis, std::min(limit, points)) > limit) continue;
    std::vector<Tally> values = without_residue(tallies(sample, axis), static_cast<double>(rows));
    if (values.size() < 2) continue;
    const double cell = cell_width(sample, axis);
    double step =
        wider_than_cells(values, cell, range_of(sample, axis).lower) ? grid_step(values) : 0.0;
    if (step == 0.0) {
      std::vector<Tally> heaps = heaps_among(values);
      if (!heaps.empty()) step = grid_step(heaps);
      if (step > 0.0) values = std::move(heaps);
    }
    if (step > 1.5 * cell) {
      rounding.step[axis] = step;
      rounding.resolution[axis] = coarsest_period(values, step);
    } else if (cell == 0.0) {
      // Rounded and then transformed, such as the logarithm of a count: most values are tied.
      const auto tied = std::ranges::count_if(values, [](Tally t) { return t.rows > 1.5; });
      if (2 * static_cast<std::size_t>(tied) > values.size())
        rounding.resolution[axis] = gap_quantile(values, 0.9);
    }
  }
  return rounding;
}

}  // namespace lepski::inline sample
