#include "estimators/automatic/frames.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "column/scores.hpp"
#include "field/normal_axis.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A separated atom has a stretch of this length, and its rows lie five deviations from either end.
constexpr double atom_length = 2.0;

double normal_height(double z) {
  return std::exp(-0.5 * z * z) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

}  // namespace

Axis::Axis(ColumnModel column) : model(std::move(column)) {
  const WeightedPoints& data = model.column.continuous;
  if (data.size() > 1) spread_ = std::sqrt(moments(data).covariance(0, 0));
  if (!model.column.atoms.discrete) separated_ = separating();
}

/// `place` as a transform, for a column that is not discrete.
Transform Axis::separating() const {
  Transform transform;
  const std::vector<double>& atoms = model.column.atoms.values;
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    const double start =
        atom_length * static_cast<double>(k) + (atoms[k] - atoms.front()) / spread_;
    transform.knots.insert(transform.knots.end(), 2, atoms[k]);
    transform.values.insert(transform.values.end(), {start, start + atom_length});
  }
  transform.slopes.assign(transform.knots.size(), 1.0 / spread_);
  return transform;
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
  if (scale == AxisScale::separated) {
    constexpr double deviation = 0.1 * atom_length;
    const ColumnAtoms& atoms = model.column.atoms;
    const auto passed = std::ranges::lower_bound(atoms.values, x) - atoms.values.begin();
    const double z = atom_length * static_cast<double>(passed) +
                     (atoms.discrete ? 0.0 : (x - atoms.values.front()) / spread_);
    if (in_atom == 0.0) return {z, 1.0 / spread_};
    const double offset = normal_quantile(in_atom, -infinity, infinity);
    return {z + 0.5 * atom_length + deviation * offset, deviation / normal_height(offset)};
  }
  if (in_atom == 0.0) return transform(scale)(x);
  const Bounds jump = scores.interval(x);
  const double z = normal_quantile(in_atom, jump.lower, jump.upper);
  return {z, normal_mass(jump.lower, jump.upper) / normal_height(z)};
}

double Axis::value_at(AxisScale scale, double z) const {
  if (scale != AxisScale::separated) return transform(scale).inverse(z);
  const ColumnAtoms& atoms = model.column.atoms;
  const double unit = atoms.discrete ? 0.0 : 1.0 / spread_;
  for (const double atom : atoms.values) {
    const double start = unit * (atom - atoms.values.front());
    if (z < start && !atoms.discrete) break;
    z -= atom_length;
    if (z < start) return atom;
  }
  return atoms.discrete ? atoms.values.back() : atoms.values.front() + z * spread_;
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
        // Scores run off to infinity at a boundary, where the slope is the better guide.
        const double reach = 1.5 * slope * half;
        cell = {std::max(axes[j].place(scales[j], x - half, 0.0).value, value - reach),
                std::min(axes[j].place(scales[j], x + half, 0.0).value, value + reach)};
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
