#include "column/classes.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "column/constants.hpp"
#include "column/table.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline column {
namespace {

using Members = std::vector<std::vector<std::size_t>>;

/// Whether the classes' ranges on an axis do not meet. Most meet within their first few rows.
bool are_apart(const WeightedPoints& rows, const Members& classes, std::size_t axis) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const std::size_t most : {std::size_t{16}, rows.size()}) {
    std::vector<std::pair<double, double>> ranges;
    for (const std::vector<std::size_t>& members : classes) {
      auto& [lower, upper] = ranges.emplace_back(infinity, -infinity);
      for (std::size_t k = 0; k < members.size(); k += 1 + members.size() / (most + 1)) {
        lower = std::min(lower, rows.point(members[k])[axis]);
        upper = std::max(upper, rows.point(members[k])[axis]);
      }
    }
    std::ranges::sort(ranges);
    const auto meet = [](const auto& one, const auto& next) { return one.second >= next.first; };
    if (std::ranges::adjacent_find(ranges, meet) != ranges.end()) return false;
  }
  return true;
}

}  // namespace

std::vector<WeightedPoints> separated_classes(const WeightedPoints& rows,
                                              std::span<const Column* const> columns) {
  const auto size = static_cast<double>(rows.size());
  const auto dimension = static_cast<double>(rows.dimension);
  const double least = tuning::class_rows_per_square * dimension * dimension;
  // Each row of a class has as many bits to gain as it takes to pick the class out.
  const auto is_small = [&](const std::vector<std::size_t>& members) {
    const auto own = static_cast<double>(members.size());
    return own < dimension + 2.0 || own * std::max(std::log2(size / own), 1.0) < least;
  };
  const auto may_sort = [&](const Column* column) {
    const std::size_t levels = column->values.size();
    return column->atoms.discrete && levels > 1 && levels <= tuning::most_classes &&
           static_cast<double>(levels) * least <= size;
  };
  // A summary's cells straddle a threshold, and its many rows make a sharp fit without this.
  if (!rows.cell.empty() || std::ranges::none_of(columns, may_sort)) return {};
  for (const std::size_t flag : canonical_order(rows)) {
    const Column& column = *columns[flag];
    if (!may_sort(&column)) continue;
    Members classes(column.values.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto level = &column.nearest(rows.point(i)[flag]) - column.values.data();
      classes[static_cast<std::size_t>(level)].push_back(i);
    }
    if (std::ranges::any_of(classes, is_small)) continue;
    for (std::size_t axis = 0; axis < rows.dimension; ++axis) {
      if (axis == flag || !are_apart(rows, classes, axis)) continue;
      std::vector<WeightedPoints> parts(classes.size());
      std::ranges::transform(classes, parts.begin(),
                             [&](const auto& members) { return points_at(rows, members); });
      return parts;
    }
  }
  return {};
}

}  // namespace lepski::inline column
