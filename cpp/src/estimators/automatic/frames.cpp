#include "estimators/automatic/frames.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "column/scores.hpp"
#include "estimators/automatic/constants.hpp"
#include "field/normal_axis.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A separated atom has a stretch of this length, and its rows lie five deviations from either end.
constexpr double atom_length = 2.0;

}  // namespace

Axis::Axis(ColumnModel column) : model(std::move(column)) {
  const WeightedPoints& data = model.column.continuous;
  const double unit = data.size() > 1 ? 1.0 / std::sqrt(moments(data).covariance(0, 0)) : 1.0;
  const ColumnAtoms& atoms = model.column.atoms;
  for (double start = 0.0; const double atom : atoms.values) {
    // Nothing lies between the levels of a discrete column.
    const double z = start + (atoms.discrete ? 0.0 : unit * (atom - atoms.values.front()));
    separated_.knots.insert(separated_.knots.end(), 2, atom);
    separated_.values.insert(separated_.values.end(), {z, z + atom_length});
    start += atom_length;
  }
  separated_.slopes.assign(separated_.knots.size(), unit);
}

void Axis::fit_alone(const tuning::Refinement& constants) {
  alone = fit_column(model, constants);
  set_scores(model.support);
}

void Axis::set_scores(const Bounds& support) {
  scores = normal_scores(FittedLaw(alone), support, 5e-4);
}

AxisScale Axis::scale_for(AxisScale wanted, bool wraps) const {
  if (noisy) return AxisScale::own;
  if (model.support.periodic) return wraps ? AxisScale::own : AxisScale::scores;
  if (model.has_atoms()) return wanted == AxisScale::own ? AxisScale::separated : AxisScale::scores;
  return wanted == AxisScale::tame && model.scale.transform.is_identity() ? AxisScale::own : wanted;
}

const Transform& Axis::transform(AxisScale scale) const {
  static const Transform identity;
  if (scale == AxisScale::own) return identity;
  if (scale == AxisScale::separated) return separated_;
  return scale == AxisScale::tame ? model.scale.transform : scores;
}

Transform::Image Axis::place(AxisScale scale, double x, double in_atom) const {
  if (in_atom == 0.0) return transform(scale)(x);
  const Bounds jump = transform(scale).interval(x);
  if (scale == AxisScale::separated) {
    constexpr double deviation = 0.1 * atom_length;
    const double offset = normal_quantile(in_atom, -infinity, infinity);
    return {jump.lower + 0.5 * atom_length + deviation * offset, deviation / normal_height(offset)};
  }
  const double z = normal_quantile(in_atom, jump.lower, jump.upper);
  return {z, normal_mass(jump.lower, jump.upper) / normal_height(z)};
}

double Axis::value_at(AxisScale scale, double z) const {
  const double x = transform(scale).inverse(z);
  const ColumnAtoms& atoms = model.column.atoms;
  return atoms.discrete ? std::clamp(x, atoms.values.front(), atoms.values.back()) : x;
}

std::vector<const Column*> columns_of(std::span<const Axis> axes) {
  std::vector<const Column*> columns(axes.size());
  std::ranges::transform(axes, columns.begin(),
                         [](const Axis& axis) { return &axis.model.column; });
  return columns;
}

Placed placed(const Dequantised& drawn, std::span<const Axis> axes, const Scales& scales) {
  Placed result{.rows = drawn.rows, .log_slopes = std::vector<double>(drawn.rows.size())};
  WeightedPoints& rows = result.rows;
  rows.columns.clear();
  for (std::size_t j = 0; j < axes.size(); ++j) {
    if (scales[j] == AxisScale::own) continue;
    rows.lower[j] = infinity;
    rows.upper[j] = -infinity;
    double fineness = 0.0;
    for (std::size_t i = 0, k = j; i < rows.size(); ++i, k += axes.size()) {
      const double x = rows.points[k];
      if (std::isnan(x)) continue;
      const auto [value, slope] = axes[j].place(scales[j], x, drawn.in_atom[k]);
      result.log_slopes[i] += std::log(std::max(slope, 1e-300));
      Bounds cell{value, value};
      if (const double half = rows.extents.empty() ? 0.0 : 0.5 * rows.extents[k]; half > 0.0) {
        const double reach = slope * half;
        cell = {value - reach, value + reach};
        // Only a wide cell is bent. Scores run off to infinity at a boundary, where the slope is
        // still the better guide.
        if (reach > tuning::widest_straight_cell) {
          cell = {std::max(axes[j].place(scales[j], x - half, 0.0).value, value - 1.5 * reach),
                  std::min(axes[j].place(scales[j], x + half, 0.0).value, value + 1.5 * reach)};
        }
        rows.extents[k] = cell.upper - cell.lower;
        fineness += rows.weights[i] / (rows.extents[k] + 1e-300);
      }
      rows.points[k] = std::midpoint(cell.lower, cell.upper);
      rows.lower[j] = std::min(rows.lower[j], cell.lower);
      rows.upper[j] = std::max(rows.upper[j], cell.upper);
    }
    if (!rows.cell.empty()) rows.cell[j] = fineness > 0.0 ? total_weight(rows) / fineness : 0.0;
  }
  return result;
}

}  // namespace lepski::inline automatic
