#include "inference/merged_rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sample/marginal.hpp"
#include "summary/summarise.hpp"

namespace lepski::inline inference {
namespace {

constexpr double most_parts = 16.0;

/// Roughly, when weights differ.
double rows_in(const WeightedPoints& data, std::size_t index) {
  return data.weights[index] * data.weights[index] / data.squared_weights[index];
}

/// Part k of `parts`, in cells, from a triangular law: a flat one would leave a staircase. The
/// irrational phases keep the cells out of step.
double offset_of(std::size_t index, std::size_t axis, std::size_t k, std::size_t parts) {
  constexpr std::array strides{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
  const double phase = static_cast<double>(index) * strides[axis % strides.size()] +
                       static_cast<double>(k) / static_cast<double>(parts);
  const double share = phase - std::floor(phase);
  return share < 0.5 ? std::sqrt(2.0 * share) - 1.0 : 1.0 - std::sqrt(2.0 * (1.0 - share));
}

double cell_width(const WeightedPoints& data, std::size_t index, std::size_t axis) {
  return data.extents.empty() ? 0.0 : data.extents[index * data.dimension + axis];
}

double spread_of(const WeightedPoints& data, std::size_t index, std::size_t axis,
                 const Estimate& estimate) {
  const double width = cell_width(data, index, axis);
  if (width == 0.0 || rows_in(data, index) < 1.01) return 0.0;
  if (!estimate.rounding.empty() && estimate.rounding[axis] > 0.0) return 0.0;
  if (is_on_atom(estimate, data.point(index), axis)) return 0.0;
  const double x = data.point(index)[axis];
  return std::min(width, 2.0 * std::min(x - data.lower[axis], data.upper[axis] - x));
}

/// Replaces the points of `marginal` by several for each cell of `whole`.
void spread_out(WeightedPoints& marginal, const WeightedPoints& whole,
                std::span<const std::size_t> axes, const Estimate& estimate) {
  marginal.points = marginal.weights = marginal.squared_weights = marginal.extents = {};
  std::vector<double> spreads(axes.size());
  for (std::size_t i = 0; i < whole.size(); ++i) {
    for (std::size_t j = 0; j < axes.size(); ++j)
      spreads[j] = spread_of(whole, i, axes[j], estimate);
    const double parts = std::ranges::max(spreads) > 0.0
                             ? std::floor(std::min(rows_in(whole, i) + 1e-6, most_parts))
                             : 1.0;
    for (std::size_t k = 0; k < static_cast<std::size_t>(parts); ++k) {
      for (std::size_t j = 0; j < axes.size(); ++j) {
        const double x = whole.point(i)[axes[j]] +
                         spreads[j] * offset_of(i, j, k, static_cast<std::size_t>(parts));
        marginal.points.push_back(std::clamp(x, marginal.lower[j], marginal.upper[j]));
      }
      marginal.weights.push_back(whole.weights[i] / parts);
      marginal.squared_weights.push_back(whole.squared_weights[i] / parts);
    }
  }
}

}  // namespace

bool is_column_atom(const Estimate& estimate, std::size_t axis, double x) {
  return !estimate.columns.empty() && std::ranges::binary_search(estimate.columns[axis].values, x);
}

bool is_on_atom(const Estimate& estimate, std::span<const double> point, std::size_t axis) {
  const auto here = [&](const Atom& atom) { return std::ranges::equal(atom.point, point); };
  return is_column_atom(estimate, axis, point[axis]) || std::ranges::any_of(estimate.atoms, here);
}

double share_below(const WeightedPoints& data, std::size_t index, std::size_t axis, double limit,
                   const Estimate& estimate) {
  const double gap = limit - data.point(index)[axis];
  const bool near = std::abs(gap) < cell_width(data, index, axis);
  const double spread = near ? spread_of(data, index, axis, estimate) : 0.0;
  if (spread > 0.0) return std::clamp(0.5 + gap / spread, 0.0, 1.0);
  return gap >= 0.0 ? 1.0 : 0.0;
}

Sample marginal_rows(const Sample& sample, std::span<const std::size_t> axes,
                     const Estimate& estimate) {
  Sample marginal = marginal_sample(sample, axes);
  for (std::size_t g = 0; g < sample.groups.size() && axes.size() < sample.dimension(); ++g) {
    const WeightedPoints& whole = sample.groups[g].data;
    if (whole.cell.empty() || (axes.size() == 1 && !whole.columns.empty())) continue;
    WeightedPoints& data = marginal.groups[g].data;
    spread_out(data, whole, axes, estimate);
    data = compacted(data, Columns::keep);
  }
  return marginal;
}

}  // namespace lepski::inline inference
