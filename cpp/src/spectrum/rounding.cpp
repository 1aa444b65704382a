#include "spectrum/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "spectrum/marginal.hpp"
#include "tuning/layout.hpp"

namespace lepski {
namespace {

/// Counts distinct values, but gives up just past `limit`: continuous data must not pay for a sort.
std::size_t count_distinct(const Sample& sample, std::size_t axis, std::size_t limit) {
  const std::size_t slots = std::bit_ceil(4 * (limit + 1));
  const int shift = 64 - std::countr_zero(slots);
  // Holds bit patterns plus one; only a NaN could wrap round to the empty mark.
  std::vector<std::uint64_t> table(slots);
  std::size_t distinct = 0;
  for (const auto& [cloud, noise] : sample.groups) {
    for (std::size_t i = 0; i < cloud.size() && distinct <= limit; ++i) {
      const auto key = std::bit_cast<std::uint64_t>(cloud.point(i)[axis]) + 1;
      std::size_t slot = ((key ^ (key >> 32U)) * 0x9e3779b97f4a7c15U) >> shift;
      while (table[slot] != 0 && table[slot] != key) slot = (slot + 1) & (slots - 1);
      distinct += table[slot] == 0 ? 1 : 0;
      table[slot] = key;
    }
  }
  return distinct;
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
  for (const Tally& tally : values) {
    const double steps = std::round((tally.value - values.front().value) / step);
    const auto residue = static_cast<std::size_t>(std::fmod(steps, static_cast<double>(period)));
    rows[residue] += tally.rows;
    largest[residue] = std::max(largest[residue], tally.rows);
  }
  for (std::size_t residue = 0; residue < period; ++residue) {
    const double beside =
        std::max(rows[(residue + known) % period], rows[(residue + period - known) % period]);
    const double excess = rows[residue] - beside;
    // A sharp mode or an atom is one tall value; a preferred digit is many.
    const bool spread_out = largest[residue] < 0.5 * rows[residue];
    if (spread_out && excess > tuning::heaping_score * std::sqrt(rows[residue] + beside)) {
      return true;
    }
  }
  return false;
}

}  // namespace

Rounding find_rounding(const Sample& sample) {
  const std::size_t dimension = sample.dimension();
  Rounding rounding{.step = std::vector<double>(dimension),
                    .resolution = std::vector<double>(dimension)};
  std::uint64_t rows = 0;
  std::size_t points = 0;
  for (const auto& [cloud, noise] : sample.groups) {
    rows += cloud.rows;
    points += cloud.size();
  }
  const auto limit = std::min<std::size_t>(rows - 1 - rows / 10, tuning::most_rounded_values);
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    const std::size_t distinct = count_distinct(sample, axis, std::min(limit, points));
    if (distinct > limit || distinct < 2) continue;
    const std::vector<Tally> values = tallies(sample, axis);
    if (values.size() < 2) continue;
    const double usual_gap = gap_quantile(values, 0.5);
    // The centroids of full cells are evenly spaced too, but the lowest is not the lowest row.
    const double lowest = range_of(sample, axis).lower;
    if (values.front().value - lowest > tuning::on_grid_tolerance * usual_gap) continue;

    double step = confirmed_step(values, usual_gap);
    if (step == 0.0) step = confirmed_step(values, gap_quantile(values, 0.02));
    if (step > 0.0) {
      std::size_t coarsest = 1;
      for (const std::size_t period : tuning::heaping_periods) {
        const std::size_t known = period % coarsest == 0 ? coarsest : 1;
        if (heaped(values, step, period, known)) coarsest = period;
      }
      rounding.step[axis] = step;
      rounding.resolution[axis] = step * static_cast<double>(coarsest);
    } else if (rows == points || 8 * distinct < tuning::most_rounded_values) {
      // Rounded and then transformed, such as the logarithm of a count: most values are tied.
      const auto tied = std::ranges::count_if(values, [](Tally t) { return t.rows > 1.5; });
      if (2 * static_cast<std::size_t>(tied) > values.size()) {
        rounding.resolution[axis] = gap_quantile(values, 0.9);
      }
    }
  }
  return rounding;
}

}  // namespace lepski
