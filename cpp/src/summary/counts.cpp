#include "summary/counts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/messages.hpp"
#include "base/radix_sort.hpp"
#include "lepski/lattice.hpp"
#include "sample/scan.hpp"
#include "summary/constants.hpp"

namespace lepski::inline summary {
namespace {

/// Doubles hold whole numbers exactly up to here.
constexpr double largest_total = 0x1p53;

/// Repeated rows may take 16 GB.
constexpr double most_repeated_values = 0x1p31;

bool is_count(double value) {
  return value >= 0.0 && value <= largest_total && value == std::floor(value);
}

double sum_of(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

/// Whether every gap between distinct values is a whole number of steps, and at least half of the
/// gaps are one step. Without the latter, any whole numbers would pass.
bool evenly_spaced(std::span<const double> ascending) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < ascending.size(); ++i) {
    if (ascending[i] > ascending[i - 1]) gaps.push_back(ascending[i] - ascending[i - 1]);
  }
  if (gaps.empty()) return false;
  const double least = std::ranges::min(gaps);
  double singles = 0.0;
  double length = 0.0;
  for (const double gap : gaps) {
    if (gap > 1.5 * least) continue;
    singles += 1.0;
    length += gap;
  }
  const auto whole = [step = length / singles](double gap) {
    return std::abs(gap / step - std::round(gap / step)) <= tuning::table_tolerance;
  };
  return 2.0 * singles >= static_cast<double>(gaps.size()) && std::ranges::all_of(gaps, whole);
}

}  // namespace

void check_counts(const Rows& rows) {
  if (rows.counts.empty()) return;
  if (rows.counts.size() != rows.count) {
    refuse("counts has ", rows.counts.size(), " entries, but the data have ", rows.count, " rows");
  }
  for (std::size_t row = 0; row < rows.count; ++row) {
    const double count = rows.counts[row];
    if (!std::isfinite(count)) {
      refuse("counts has ", std::isnan(count) ? "NaN" : "an infinity", " in row ", row,
             ": drop such rows, or pass nan_policy='omit'");
    }
    if (count < 0.0) refuse("counts must not be negative; got ", count, " in row ", row);
    if (count != std::floor(count)) {
      refuse("counts must be whole numbers; got ", count, " in row ", row,
             ". Pass shares or densities as weights");
    }
  }
  if (const double total = sum_of(rows.counts); total > largest_total) {
    refuse("counts add up to ", total, ", past the limit of 2^53");
  }
}

std::uint64_t total_count(const Rows& rows) {
  return rows.counts.empty() ? rows.count : static_cast<std::uint64_t>(sum_of(rows.counts));
}

WeightedPoints counted_points(const Rows& rows, std::span<const std::string> names) {
  std::vector<double> weights(rows.count);
  std::vector<std::size_t> present;
  for (std::size_t i = 0; i < rows.count; ++i) {
    const double weight = rows.weights.empty() ? 1.0 : rows.weights[i];
    if (rows.counts[i] == 0.0 || weight < least_weight) continue;
    weights[i] = weight;
    present.push_back(i);
  }
  Rows table = rows;
  table.weights = weights;
  WeightedPoints data = scan(table, names);
  append_rows(rows, present, data.points);
  data.rows = 0;
  for (const std::size_t i : present) {
    data.weights.push_back(rows.counts[i] * weights[i]);
    data.squared_weights.push_back(data.weights.back() * weights[i]);
    data.rows += static_cast<std::uint64_t>(rows.counts[i]);
  }
  return data;
}

WeightedPoints repeated_rows(const Rows& rows, std::span<const std::string> names) {
  scan(rows, names);  // So that a bad value is named by its row in the table.
  const double total = sum_of(rows.counts);
  if (total * static_cast<double>(rows.dimension) > most_repeated_values) {
    refuse("counts add up to ", total, " rows, too many to hold: past three columns, and under ",
           "constants='theory', every row is kept. Pass them as weights");
  }
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < rows.count; ++i) {
    chosen.insert(chosen.end(), static_cast<std::size_t>(rows.counts[i]), i);
  }
  WeightedPoints data;
  append_rows(rows, chosen, data.points);
  if (!rows.weights.empty()) append_rows(Rows(rows.weights), chosen, data.weights);
  return data;
}

bool is_frequency_table(const Rows& rows) {
  if (rows.weights.size() != rows.count || !rows.counts.empty() ||
      rows.dimension > max_lattice_dimension || rows.count > tuning::most_table_rows ||
      !std::ranges::all_of(rows.weights, is_count) || sum_of(rows.weights) > largest_total) {
    return false;
  }
  std::vector<Coordinates> nodes(rows.count);
  std::vector<double> values(rows.count);
  for (std::size_t j = 0; j < rows.dimension; ++j) {
    copy_rows(column_of(rows, j), values.data());
    const auto valid = [](double value) { return std::abs(value) <= largest_value; };
    if (!std::ranges::all_of(values, valid)) return false;
    std::vector<double> sorted = values;
    radix_sort(sorted, std::identity{});
    if (!evenly_spaced(sorted)) return false;
    if (rows.dimension == 1) return std::ranges::adjacent_find(sorted) == sorted.end();
    for (std::size_t i = 0; i < rows.count; ++i) nodes[i][j] = values[i];
  }
  std::ranges::sort(nodes);
  return std::ranges::adjacent_find(nodes) == nodes.end();
}

}  // namespace lepski::inline summary
