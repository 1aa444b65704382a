#include "sample/weighted_points.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/messages.hpp"
#include "lepski/lattice.hpp"
#include "lepski/rows.hpp"
#include "sample/scan.hpp"

namespace lepski::inline sample {
namespace {

void append_columns(WeightedPoints& data, const WeightedPoints& more) {
  const auto lost = [](const WeightedPoints& side) {
    return side.columns.empty() && !side.cell.empty();
  };
  if (data.columns.empty() && more.columns.empty()) return;
  std::vector<WeightedPoints> columns;
  for (std::size_t j = 0; j < data.dimension && !lost(data) && !lost(more); ++j) {
    const std::array axis{j};
    columns.push_back(data.columns.empty() ? projected(data, axis) : std::move(data.columns[j]));
    append(columns.back(), projected(more, axis));
  }
  data.columns = std::move(columns);
}

}  // namespace

WeightedPoints projected(const WeightedPoints& data, std::span<const std::size_t> axes) {
  if (axes.size() == 1 && !data.columns.empty()) return data.columns[axes.front()];
  const std::size_t dimension = data.dimension;
  const auto kept = [&]<typename Entry>(const std::vector<Entry>& table) {
    std::vector<Entry> entries(table.size() / dimension * axes.size());
    for (std::size_t i = 0; i * dimension < table.size(); ++i) {
      for (std::size_t j = 0; j < axes.size(); ++j) {
        entries[i * axes.size() + j] = table[i * dimension + axes[j]];
      }
    }
    return entries;
  };
  return {.dimension = axes.size(),
          .points = kept(data.points),
          .weights = data.weights,
          .squared_weights = data.squared_weights,
          .lower = kept(data.lower),
          .upper = kept(data.upper),
          .rows = data.rows,
          .cell = kept(data.cell),
          .extents = kept(data.extents),
          .columns = kept(data.columns)};
}

void append_points(WeightedPoints& data, const WeightedPoints& more) {
  if (!data.extents.empty() || !more.extents.empty()) {
    data.extents.resize(data.points.size());
    data.extents.insert(data.extents.end(), more.extents.begin(), more.extents.end());
    data.extents.resize(data.points.size() + more.points.size());
  }
  for (const auto part :
       {&WeightedPoints::points, &WeightedPoints::weights, &WeightedPoints::squared_weights}) {
    (data.*part).insert((data.*part).end(), (more.*part).begin(), (more.*part).end());
  }
}

void append(WeightedPoints& data, const WeightedPoints& more) {
  if (more.size() == 0) return;
  if (data.size() == 0) {
    data = more;
    return;
  }
  append_columns(data, more);
  append_points(data, more);
  data.rows += more.rows;
  if (data.cell.empty()) data.cell = more.cell;
  for (std::size_t j = 0; j < data.dimension; ++j) {
    data.lower[j] = std::min(data.lower[j], more.lower[j]);
    data.upper[j] = std::max(data.upper[j], more.upper[j]);
    if (more.cell.empty() || more.cell[j] == 0.0) continue;
    data.cell[j] = data.cell[j] == 0.0 ? more.cell[j] : std::min(data.cell[j], more.cell[j]);
  }
}

void check_points(const WeightedPoints& data) {
  const std::size_t dimension = data.dimension;
  const auto within = [](const std::vector<double>& values, double least, double most) {
    return std::ranges::all_of(values, [&](double x) { return x >= least && x <= most; });
  };
  bool valid =
      dimension > 0 && dimension <= max_dimension &&
      data.points.size() == data.size() * dimension && data.squared_weights.size() == data.size() &&
      (data.extents.empty() ||
       (data.extents.size() == data.points.size() && dimension <= max_lattice_dimension)) &&
      within(data.extents, 0.0, 1e300) && (data.cell.empty() || data.cell.size() == dimension) &&
      within(data.cell, 0.0, 1e300) && within(data.weights, 1e-150, 1e150) &&
      within(data.squared_weights, 1e-300, 1e300);
  if (data.size() == 0) {
    valid = valid && data.rows == 0;
  } else {
    valid = valid && data.rows > 0 && data.lower.size() == dimension &&
            data.upper.size() == dimension && within(data.lower, -largest_value, largest_value) &&
            within(data.upper, -largest_value, largest_value);
  }
  for (std::size_t i = 0; valid && i < data.points.size(); ++i) {
    valid =
        data.points[i] >= data.lower[i % dimension] && data.points[i] <= data.upper[i % dimension];
  }
  valid = valid && (data.columns.empty() || (dimension > 1 && data.columns.size() == dimension));
  for (const WeightedPoints& column : data.columns) {
    valid = valid && column.dimension == 1 && column.size() > 0;
    if (valid) check_points(column);
  }
  if (!valid) {
    refuse(
        "the summary is damaged: its arrays must agree in size, its weights be positive, and its "
        "points lie within its range");
  }
}

}  // namespace lepski::inline sample
