#include "column/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/quasi_random.hpp"
#include "base/radix_sort.hpp"
#include "base/random.hpp"
#include "column/constants.hpp"
#include "sample/gaps.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline column {
namespace {

using Columns = std::span<const Column* const>;

double extent_of(const WeightedPoints& rows, std::size_t index, std::size_t axis) {
  return rows.extents.empty() ? 0.0 : rows.extents[index * rows.dimension + axis];
}

WeightedPoints without_points(const WeightedPoints& rows) {
  return {.dimension = rows.dimension,
          .points = {},
          .weights = {},
          .squared_weights = {},
          .lower = rows.lower,
          .upper = rows.upper,
          .rows = rows.rows,
          .cell = rows.cell,
          .extents = {}};
}

void copy_point(const WeightedPoints& from, std::size_t index, WeightedPoints& to) {
  for (std::size_t j = 0; j < from.dimension; ++j) {
    to.points.push_back(from.point(index)[j]);
    if (!from.extents.empty()) to.extents.push_back(extent_of(from, index, j));
  }
  to.weights.push_back(from.weights[index]);
  to.squared_weights.push_back(from.squared_weights[index]);
}

/// Takes this weight off the point of a column that is nearest to `value`.
void take_from(WeightedPoints& column, double value, double weight) {
  const auto distance = [&](double x) { return std::abs(x - value); };
  const auto nearest =
      std::ranges::min_element(column.points, {}, distance) - column.points.begin();
  const double left = 1.0 - weight / column.weights[nearest];
  column.weights[nearest] *= left;
  column.squared_weights[nearest] *= left;
  if (left > 1e-9) return;
  for (std::vector<double>* values :
       {&column.points, &column.weights, &column.squared_weights, &column.extents}) {
    if (!values->empty()) values->erase(values->begin() + nearest);
  }
}

/// A table of a few discrete columns is its own best estimate, unless new rows would often fall in
/// its empty cells. The share of rows that are alone in theirs says how often (Good 1953).
bool is_full_table(const WeightedPoints& rows, Columns columns) {
  if (rows.dimension > max_lattice_dimension ||
      !std::ranges::all_of(columns, [](const Column* c) { return c->atoms.discrete; }))
    return false;
  double lone = 0.0, weight = 0.0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (effective_rows(rows, i) > 1.0 + 1e-9) continue;
    lone += 1.0;
    weight += rows.weights[i];
  }
  return lone < 2.0 || weight < tuning::least_unseen_share * total_weight(rows);
}

/// The recorded values that one coordinate of a point stands for.
struct Recorded {
  const Column::Value* first = nullptr;
  const Column::Value* last = nullptr;
  double place, extent;
  bool exact = true;  ///< Its rows lie where the point says.

  Recorded(const Column& column, const WeightedPoints& rows, std::size_t index, std::size_t axis)
      : place(rows.point(index)[axis]), extent(extent_of(rows, index, axis)) {
    if (column.untied || std::isnan(place)) return;
    first = last = &column.nearest(place);
    if (extent > 0.0 && !first->exact) {
      first = &column.nearest(place - 0.499 * extent);
      last = &column.nearest(place + 0.499 * extent);
      // Atoms have cells of their own.
      while (first < last && first->atom_weight == first->weight) ++first;
      while (first < last && last->atom_weight == last->weight) --last;
    }
    const bool atom = first == last && first->atom_weight > 0.0 && (extent == 0.0 || !first->exact);
    const bool alone = first->copied && rows.weights[index] > 0.999 * first->weight;
    exact = !atom && (first->exact || (alone && extent == 0.0));
  }

  /// The value at a uniform draw `u`, and its place in the atom if it falls in one.
  [[nodiscard]] std::pair<double, double> drawn(const Column& column, double u) const {
    if (exact) return {place + (u - 0.5) * extent, 0.0};
    const double atom = first == last ? first->atom_weight / first->weight : 0.0;
    if (u < atom) return {first->value, u / atom};
    const double weight = last->below + last->weight - last->atom_weight - first->below;
    return {column.quantile(first->below + weight * (u - atom) / (1.0 - atom)), 0.0};
  }
};

}  // namespace

std::vector<std::size_t> canonical_order(const WeightedPoints& rows) {
  std::vector<double> skews(rows.dimension);
  for (std::size_t j = 0; j < rows.dimension; ++j) {
    const double range = rows.upper[j] - rows.lower[j];
    double total = 0.0, first = 0.0, second = 0.0, third = 0.0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double x = (rows.point(i)[j] - rows.lower[j]) / range;
      if (std::isnan(x)) continue;
      const double term = rows.weights[i] * x;
      total += rows.weights[i];
      first += term;
      second += term * x;
      third += term * x * x;
    }
    for (double* sum : {&first, &second, &third}) *sum /= total;
    const double variance = second - first * first;
    const double skew =
        (third - first * (3.0 * variance + first * first)) / std::pow(variance, 1.5);
    skews[j] = std::isfinite(skew) ? std::round(1e6 * skew) : 0.0;
  }
  std::vector<std::size_t> order(rows.dimension);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, {}, [&](std::size_t j) { return skews[j]; });
  return order;
}

WeightedPoints distinct_rows(const WeightedPoints& rows) {
  const std::vector<std::size_t> axes = canonical_order(rows);
  std::vector<std::pair<double, std::size_t>> order(rows.size());
  const auto value = [&](std::size_t i, std::size_t j) { return gaps_last(rows.point(i)[j]); };
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = {value(i, axes[0]), i};
  radix_sort(order, &std::pair<double, std::size_t>::first, [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    const auto differ = [&](std::size_t j) { return value(a.second, j) != value(b.second, j); };
    const auto axis = std::ranges::find_if(axes, differ);
    return axis != axes.end() && value(a.second, *axis) < value(b.second, *axis);
  });
  WeightedPoints distinct = without_points(rows);
  for (const auto& [key, i] : order) {
    if (distinct.size() > 0 && std::ranges::equal(distinct.point(distinct.size() - 1),
                                                  rows.point(i), {}, gaps_last, gaps_last)) {
      distinct.weights.back() += rows.weights[i];
      distinct.squared_weights.back() += rows.squared_weights[i];
    } else {
      copy_point(rows, i, distinct);
    }
  }
  distinct.columns = rows.columns;
  return distinct;
}

void allow_for_copies(WeightedPoints& rows, Columns columns) {
  const double dispersion = std::ranges::min(columns, {}, &Column::dispersion)->dispersion;
  double fewest = std::numeric_limits<double>::infinity(), most = 1.0;
  for (const Column* column : columns) {
    if (column->atoms.discrete) continue;
    fewest = std::min(fewest, column->copies);
    most = std::max(most, column->copies);
  }
  // Rows that share a copied value in one column, as a town's do its rates, are not independent.
  const double shared = rows.dimension > max_lattice_dimension
                            ? 1.0
                            : std::clamp(most / fewest, 1.0, tuning::most_shared_copies);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double count = effective_rows(rows, i);
    rows.squared_weights[i] *= shared;
    if (count < 1.0 + 1e-9) continue;
    bool copied = false;
    bool merged = false;
    for (std::size_t j = 0; j < rows.dimension; ++j) {
      if (std::isnan(rows.point(i)[j])) continue;
      merged = merged || extent_of(rows, i, j) > 0.0;
      copied = copied || (!merged && columns[j]->nearest(rows.point(i)[j]).copied);
    }
    rows.squared_weights[i] *= std::min(count, merged ? fewest : (copied ? count : dispersion));
  }
}

std::vector<Atom> take_point_atoms(WeightedPoints& rows, Columns columns) {
  if (std::ranges::any_of(columns, [](const Column* c) { return c->atoms.values.empty(); }))
    return {};
  const double total = total_weight(rows);
  const bool all = is_full_table(rows, columns);
  std::vector<Atom> atoms;
  WeightedPoints rest = without_points(rows);
  if (!all) rest.columns = rows.columns;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Atom atom{.point = {}, .share = rows.weights[i] / total};
    bool whole = all || (atom.share > tuning::least_atom_share - 1e-9 &&
                         effective_rows(rows, i) > tuning::least_atom_rows - 1e-6);
    for (std::size_t j = 0; j < rows.dimension && whole; ++j) {
      const Column::Value& value = columns[j]->nearest(rows.point(i)[j]);
      whole = value.atom_weight > 0.8 * value.weight;
      atom.point.push_back(value.value);
    }
    if (whole) {
      for (std::size_t j = 0; j < rest.columns.size(); ++j)
        take_from(rest.columns[j], atom.point[j], rows.weights[i]);
      atoms.push_back(std::move(atom));
    } else {
      copy_point(rows, i, rest);
    }
  }
  if (!atoms.empty()) rows = std::move(rest);
  return atoms;
}

Dequantised dequantised(const WeightedPoints& rows, Columns columns, std::size_t budget,
                        bool thin) {
  const std::size_t dimension = rows.dimension;
  const double per_weight = static_cast<double>(budget) / total_weight(rows);
  const std::vector<std::size_t> order = canonical_order(rows);
  std::vector<double> strides = QuasiRandom(dimension).strides();
  for (std::size_t k = 0; const double stride : std::vector(strides)) strides[order[k++]] = stride;
  thin = thin && (rows.size() > budget || !rows.cell.empty());
  if (!thin && std::ranges::all_of(columns, &Column::untied))
    return {rows, std::vector<double>(rows.points.size())};
  Dequantised result{.rows = without_points(rows), .in_atom = {}};
  WeightedPoints& drawn = result.rows;
  if (thin) drawn.cell.clear();
  std::vector<Recorded> recorded;
  std::vector<double> u(dimension);
  double due = 0.5001;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double quota = rows.weights[i] * per_weight;
    // Systematic resampling.
    const double taken = thin ? std::floor(due + quota) : std::ceil(quota - 1e-6);
    due += quota - taken;
    if (thin && taken == 0.0) continue;
    recorded.clear();
    for (std::size_t j = 0; j < dimension; ++j) recorded.emplace_back(*columns[j], rows, i, j);
    const bool whole = !thin && std::ranges::all_of(recorded, &Recorded::exact);
    const double own = effective_rows(rows, i);
    const double count = whole ? 1.0 : std::max(std::min(taken, std::round(own + 1e-6)), 1.0);
    const double weight = (thin ? taken / per_weight : rows.weights[i]) / count;
    Random random(i);

    for (const std::size_t j : order) u[j] = random.uniform();
    for (int k = 0; k < static_cast<int>(count); ++k) {
      for (std::size_t j = 0; j < dimension; ++j) {
        const bool kept = !thin && recorded[j].exact;
        const auto [value, in_atom] = recorded[j].drawn(*columns[j], kept ? 0.5 : u[j]);
        drawn.points.push_back(value);
        drawn.lower[j] = std::min(drawn.lower[j], value);
        drawn.upper[j] = std::max(drawn.upper[j], value);
        if (!drawn.cell.empty()) drawn.extents.push_back(kept ? recorded[j].extent : 0.0);
        result.in_atom.push_back(in_atom);
      }
      // Rows that stand for themselves vary as rows do. Fewer must cover their cell evenly.
      for (const std::size_t j : order) {
        u[j] = count < own - 0.5 && !thin ? u[j] + strides[j] - std::floor(u[j] + strides[j])
                                          : random.uniform();
      }
      drawn.weights.push_back(weight);
      // An even cover is worth several times as many random draws, but no more.
      const double worth = thin ? 1.0 : (whole ? own : std::min(own / count, 8.0));
      drawn.squared_weights.push_back(weight * weight / worth);
    }
  }
  drawn.rows = std::max<std::uint64_t>(thin ? 0 : rows.rows, drawn.size());
  return result;
}

WeightedPoints without_atoms(const Dequantised& drawn, Columns columns) {
  WeightedPoints kept = without_points(drawn.rows);
  for (std::size_t i = 0; i < drawn.rows.size(); ++i) {
    bool atom = false;
    for (std::size_t j = 0; j < columns.size(); ++j)
      atom = atom || (drawn.in_atom[i * columns.size() + j] > 0.0 && !columns[j]->atoms.discrete);
    if (!atom) copy_point(drawn.rows, i, kept);
  }
  return kept;
}

}  // namespace lepski::inline column
