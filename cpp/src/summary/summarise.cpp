#include "summary/summarise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "base/messages.hpp"
#include "sample/pieces.hpp"
#include "sample/scan.hpp"
#include "sample/weighted_points.hpp"
#include "summary/binning.hpp"
#include "summary/constants.hpp"
#include "summary/counts.hpp"
#include "summary/priority_sample.hpp"
#include "summary/scatter.hpp"
#include "summary/ties.hpp"

namespace lepski::inline summary {
namespace {

/// Isolated points are gathered after this many rows, and reduced once there are
/// `most_gathered_isolated`.
constexpr std::size_t rows_per_round = 1U << 22U;
constexpr std::size_t most_gathered_isolated = 1U << 19U;

/// A point set is binned this many points at a time, as each may be cut into dozens of pieces.
constexpr std::size_t points_per_round = 1U << 12U;

/// Each level of isolated points holds a few percent at most of the weight of the level before.
constexpr int deepest_isolation = 5;

struct Plan {
  bool absolute = false;  ///< As in AxisRequest.
  Columns columns = Columns::skip;
  int depth = 0;                      ///< How many times these rows have been isolated.
  std::size_t most_atoms = SIZE_MAX;  ///< On each axis.
  double steep_end = tuning::steep_end;
};

bool stays_exact(std::uint64_t rows, std::size_t dimension, const tuning::ByDimension& most) {
  return dimension > most.size() || rows <= most[dimension - 1];
}

void gather(const Source& source, std::span<const std::size_t> chosen, WeightedPoints& data) {
  append_rows(source.rows, chosen, data.points);
  if (source.data != nullptr && !source.data->extents.empty()) {
    append_rows(Rows(source.data->extents, data.dimension), chosen, data.extents);
  }
  data.extents.resize(data.points.size());
  for (const std::size_t row : chosen) {
    const double weight = source.rows.weights.empty() ? 1.0 : source.rows.weights[row];
    data.weights.push_back(weight);
    data.squared_weights.push_back(source.data == nullptr ? weight * weight
                                                          : source.data->squared_weights[row]);
  }
}

Grid lay_out(const Probe& probe, const Peaks& peaks, const WeightedPoints& extent, double zoom,
             const Plan& plan) {
  const std::size_t rank = extent.dimension - 1;
  // Chunks are cut as finely as any number of them could need.
  const auto& tiers = tuning::many_rows;
  const std::size_t tier =
      plan.absolute ? tiers.size() : std::ranges::upper_bound(tiers, extent.rows) - tiers.begin();
  Grid grid{{}, probe.shear};
  for (std::size_t j = 0; j < extent.dimension; ++j) {
    // The allowance covers the rounding of a sheared coordinate.
    double trend = 0.0;
    for (std::size_t k = 0; k < j; ++k) {
      trend += 1.001 * std::abs(probe.shear.slopes[j][k]) * (extent.upper[k] - extent.lower[k]);
    }
    // Hundreds of hidden peaks share the cells that there are.
    const std::size_t affordable =
        std::max(tuning::least_cells_per_peak, tuning::most_occupied[rank] / (peaks[j].size() + 1));
    grid.axes.emplace_back(
        lay_out_axis(probe.columns[j],
                     {.lower = extent.lower[j] - trend,
                      .upper = extent.upper[j] + trend,
                      .dimension = extent.dimension,
                      .cells = tuning::cells_across[tier][rank],
                      .cells_per_peak = std::min(tuning::cells_per_peak[tier][rank], affordable),
                      .zoom = zoom,
                      .most_atoms = plan.most_atoms,
                      .steep_end = plan.steep_end * (extent.upper[j] - extent.lower[j]),
                      .absolute = plan.absolute,
                      .may_isolate = plan.depth < deepest_isolation,
                      .peaks = peaks[j]}));
  }
  return grid;
}

WeightedPoints reduced(const Source& source, const WeightedPoints& extent, const Plan& plan);

void reduce_isolated(WeightedPoints& isolated, const Plan& plan) {
  if (plan.depth >= deepest_isolation) return;
  const Source source = source_of(isolated);
  isolated =
      reduced(source, scan(source.rows),
              {.absolute = plan.absolute, .depth = plan.depth + 1, .steep_end = plan.steep_end});
}

/// What one pass over the rows gives.
struct Pass : Binned {
  WeightedPoints isolated;
  double zoom = 1.0;
};

WeightedPoints points_of(const WeightedPoints& data, std::size_t first, std::size_t count) {
  std::vector<std::size_t> chosen(count);
  std::iota(chosen.begin(), chosen.end(), first);
  WeightedPoints part;
  part.dimension = data.dimension;
  gather(source_of(data), chosen, part);
  return part;
}

/// The points of `data`, with those from coarser cells than the grid's cut to fit.
WeightedPoints cut_to_fit(WeightedPoints data, const Grid& grid) {
  if (grid.shear.slopes != Basis{}) return data;
  std::vector<double> limits(data.points.size(), largest_value);
  std::vector<double> column(data.size());
  std::vector<double> positions(data.size());
  for (std::size_t j = 0; j < data.dimension; ++j) {
    for (std::size_t i = 0; i < data.size(); ++i) column[i] = data.point(i)[j];
    grid.axes[j].locate(column.data(), positions.data(), data.size());
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (!(positions[i] >= 0.0 && positions[i] < static_cast<double>(grid.axes[j].size())))
        continue;
      const double width = grid.axes[j].width(static_cast<std::size_t>(positions[i]));
      if (width > 0.0) limits[i * data.dimension + j] = 1.01 * width;
    }
  }
  Pieces pieces = cut_into_pieces(data, limits);
  if (pieces.parents.empty()) return data;
  return {.dimension = data.dimension,
          .points = std::move(pieces.points),
          .weights = pieces.shared(data.weights),
          .squared_weights = pieces.shared(data.squared_weights),
          .lower = {},
          .upper = {},
          .cell = {},
          .extents = std::move(pieces.extents)};
}

/// Nothing if too many cells are occupied.
std::optional<Pass> bin(const Source& source, const Probe& probe, const Grid& grid,
                        const Plan& plan) {
  Binning binning(source, grid, tuning::most_occupied[grid.axes.size() - 1]);
  WeightedPoints isolated;
  isolated.dimension = grid.axes.size();
  if (source.data != nullptr) isolated.cell = source.data->cell;
  const std::size_t total = source.rows.count;
  const std::size_t round = source.data == nullptr ? rows_per_round : points_per_round;
  for (std::size_t first = 0, settled = 0; first < total && !binning.gave_up(); first += round) {
    const std::size_t count = std::min(round, total - first);
    Source part{slice(source.rows, first, count)};
    WeightedPoints pieces;
    if (source.data != nullptr) {
      pieces = cut_to_fit(points_of(*source.data, first, count), grid);
      part = source_of(pieces);
    }
    gather(part, binning.add(part), isolated);
    if (isolated.size() < settled + most_gathered_isolated) continue;
    reduce_isolated(isolated, plan);
    settled = isolated.size();
  }
  std::optional<Binned> binned = binning.finish(probe);
  if (!binned) return std::nullopt;
  return Pass{std::move(*binned), std::move(isolated)};
}

/// How much finer the cells can be where the rows lie along a curve or a surface; else 1.
double spare_zoom(const WeightedPoints& centroids, std::size_t rows) {
  const auto blurred =
      std::ranges::count_if(centroids.cell, [](double cell) { return cell > 0.0; });
  const std::size_t enough = std::min(tuning::least_occupied[centroids.dimension - 1], rows / 16);
  if (blurred < 2 || centroids.size() >= enough) return 1.0;
  return 3 * centroids.size() < enough ? 4.0 : 2.0;
}

/// Bins the rows, and again wherever the result shows that finer cells are needed or affordable.
Pass finest_pass(const Source& source, const WeightedPoints& extent, Plan plan) {
  const Probe probe = draw_probe(source.rows, source.data);
  // Halves the zoom until few enough cells are occupied; nothing if `halvings` are not enough.
  const auto bin_to_fit = [&](const Peaks& peaks, double zoom, int halvings) {
    std::optional<Pass> pass;
    for (int k = 0; !pass && k <= halvings; ++k, zoom /= 2.0) {
      pass = bin(source, probe, lay_out(probe, peaks, extent, zoom, plan), plan);
      if (pass) pass->zoom = zoom;
    }
    return pass;
  };
  Peaks peaks;
  std::optional<Pass> pass = bin_to_fit(peaks, 1.0, 2);
  if (!pass) {
    plan.most_atoms = tuning::few_atoms;
    pass = bin_to_fit(peaks, 1.0, 9);
  }
  if (!pass) refuse("the data have too many separate clusters and repeated values to summarise");
  for (int round = 0; round < tuning::hidden_peak_rounds[extent.dimension - 1]; ++round) {
    if (std::ranges::all_of(pass->peaks, &std::vector<Interval>::empty)) break;
    Peaks more = peaks;
    for (std::size_t j = 0; j < extent.dimension; ++j) {
      more[j].insert(more[j].end(), pass->peaks[j].begin(), pass->peaks[j].end());
    }
    const bool many =
        std::ranges::max(more, {}, &std::vector<Interval>::size).size() >= tuning::many_peaks;
    const int halvings = many ? 3 : tuning::halvings_for_a_peak[extent.dimension - 1];
    std::optional<Pass> again = bin_to_fit(more, pass->zoom, halvings);
    if (!again) break;
    pass = std::move(again);
    peaks = std::move(more);
  }
  const std::size_t rows = source.merged() ? source.rows.count : extent.rows;
  if (const double zoom = pass->zoom * spare_zoom(pass->centroids, rows); zoom >= 2.0) {
    if (auto again = bin_to_fit(peaks, zoom, 0)) pass = std::move(again);
  }
  if (probe.shear.slopes != Basis{}) {
    const auto points = static_cast<double>(tuning::most_occupied[extent.dimension - 1]);
    pass->centroids = scattered(pass->centroids, probe.shear, extent, points);
  }
  return std::move(*pass);
}

/// `extent` gives the range and the number of rows.
WeightedPoints reduced(const Source& source, const WeightedPoints& extent, const Plan& plan) {
  if (extent.rows == 0) return extent;
  Pass pass = finest_pass(source, extent, plan);
  WeightedPoints& data = pass.centroids;
  WeightedPoints& isolated = pass.isolated;
  if (!stays_exact(isolated.size(), isolated.dimension, tuning::most_exact_isolated))
    reduce_isolated(isolated, plan);
  append_points(data, isolated);
  for (std::size_t j = 0; j < data.dimension; ++j) {
    if (data.cell[j] == 0.0 && !isolated.cell.empty()) data.cell[j] = isolated.cell[j];
    for (std::size_t i = j; i < data.points.size(); i += data.dimension) {
      const double point = data.points[i] =
          std::clamp(data.points[i], extent.lower[j], extent.upper[j]);
      data.extents[i] = std::min(data.extents[i],
                                 2.0 * std::min(point - extent.lower[j], extent.upper[j] - point));
    }
  }
  data.lower = extent.lower;
  data.upper = extent.upper;
  data.rows = extent.rows;
  return std::move(data);
}

WeightedPoints summary_of(const Source& source, const WeightedPoints& extent, const Plan& plan);

/// The summary of one column of a source whose points are exact.
WeightedPoints column_summary(const Source& source, const WeightedPoints& extent, std::size_t axis,
                              const Plan& plan) {
  if (source.data != nullptr) {
    const WeightedPoints column = projected(*source.data, std::array{axis});
    return summary_of(source_of(column), column, plan);
  }
  WeightedPoints range;
  range.lower = {extent.lower[axis]};
  range.upper = {extent.upper[axis]};
  range.rows = extent.rows;
  return summary_of({column_of(source.rows, axis)}, range, plan);
}

/// One column's distinct values if they are few, and else the centroids of cells.
WeightedPoints summary_of(const Source& source, const WeightedPoints& extent, const Plan& plan) {
  if (extent.rows == 0) return extent;
  if (extent.dimension == 1) {
    std::optional<WeightedPoints> ties = distinct_values(source, extent.rows);
    if (!ties) return reduced(source, extent, plan);
    ties->lower = extent.lower;
    ties->upper = extent.upper;
    ties->rows = extent.rows;
    return std::move(*ties);
  }
  WeightedPoints data = reduced(source, extent, plan);
  if (plan.columns == Columns::skip) return data;
  if (source.merged()) {
    for (const WeightedPoints& column : source.data->columns) {
      data.columns.push_back(compacted(column));
    }
  } else {
    for (std::size_t axis = 0; axis < extent.dimension; ++axis) {
      data.columns.push_back(column_summary(source, extent, axis, plan));
    }
  }
  return data;
}

WeightedPoints summary_of(const Rows& rows, std::span<const std::string> names,
                          const tuning::ByDimension& most_exact, const Plan& plan) {
  if (stays_exact(total_count(rows), rows.dimension, most_exact)) return row_for_row(rows, names);
  if (rows.counts.empty()) return summary_of({rows}, scan(rows, names), plan);
  const WeightedPoints table = counted_points(rows, names);
  return summary_of(source_of(table), table, plan);
}

}  // namespace

WeightedPoints row_for_row(const Rows& rows, std::span<const std::string> names) {
  if (!rows.counts.empty()) {
    const WeightedPoints repeated = repeated_rows(rows, names);
    Rows each(repeated.points, rows.dimension);
    each.weights = repeated.weights;
    return row_for_row(each, names);
  }
  WeightedPoints data = scan(rows, names);
  const std::size_t dimension = rows.dimension;
  data.points.resize(rows.count * dimension);
  copy_rows(rows, data.points.data());
  data.weights.assign(data.rows, 1.0);
  data.squared_weights = data.weights;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < rows.weights.size() && kept < data.rows; ++i) {
    if (!(rows.weights[i] >= least_weight)) continue;
    for (std::size_t j = 0; j < dimension; ++j) {
      data.points[kept * dimension + j] = data.points[i * dimension + j];
    }
    data.weights[kept] = rows.weights[i];
    data.squared_weights[kept++] = rows.weights[i] * rows.weights[i];
  }
  data.points.resize(data.rows * dimension);
  return data;
}

WeightedPoints summarise(const Rows& rows, std::span<const std::string> names, Columns columns) {
  return summary_of(rows, names, tuning::most_exact_rows, {.columns = columns});
}

WeightedPoints summarise_chunk(const Rows& rows, std::span<const std::string> names) {
  return summary_of(rows, names, tuning::gathered_points,
                    {.absolute = true, .columns = Columns::keep});
}

WeightedPoints compacted(const WeightedPoints& data, Columns columns) {
  if (data.dimension > max_lattice_dimension) return priority_sample(data);
  if (stays_exact(data.rows, data.dimension, tuning::most_exact_rows)) return data;
  return summary_of(
      source_of(data), data,
      {.absolute = true, .columns = columns, .steep_end = tuning::steep_end_in_merges});
}

}  // namespace lepski::inline summary
