#include "grid/layout.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fft.hpp"
#include "grid/constants.hpp"
#include "sample/marginal.hpp"

namespace lepski::inline grid {
namespace {

/// Nodes kept beyond a mirror. An interpolating spline forgets its end by a factor 0.27 a node.
constexpr std::size_t overhang = 6;
constexpr double least_nodes = 8.0;

struct AxisPlan {
  double anchor = 0.0;  ///< The origin, or the middle of a free axis.
  double period = 0.0;
  double cell = 0.0;
  int side = 0;
  bool exact_period = false;

  [[nodiscard]] double nodes() const {
    return std::max(least_nodes, std::ceil(period / cell * (1.0 - 1e-9)));
  }
};

AxisPlan plan_axis(const Bounds& bounds, double lower, double upper, double cell) {
  const double width = bounds.upper - bounds.lower;
  if (bounds.periodic) return {bounds.lower, width, cell, 0, true};
  if (lower >= bounds.lower && upper <= bounds.upper) {
    return {0.5 * lower + 0.5 * upper, upper - lower, cell, 0, false};
  }
  const int side = lower < bounds.lower ? 1 : -1;
  const double mirror = side > 0 ? bounds.lower : bounds.upper;
  const double extent = std::max(std::abs(lower - mirror), std::abs(upper - mirror));
  if (extent >= width) return {bounds.lower, 2.0 * width, cell, 1, true};
  return {mirror, 2.0 * extent, cell, side, false};
}

/// Rounded values have a comb in their spectrum, far taller than the sampling error. When cell and
/// step are multiples of one another, the comb's aliases fall on the comb.
double commensurate(double cell, double step) {
  return cell >= step ? step * std::floor(cell / step) : step / std::ceil(step / cell);
}

std::ptrdiff_t first_support_node(int side, std::size_t length) {
  return side == 0 ? 0 : -static_cast<std::ptrdiff_t>(overhang + (side > 0 ? 0 : length / 2));
}

}  // namespace

Box Box::widened(const Coordinates& margins) const {
  Box box = *this;
  for (std::size_t j = 0; j < margins.size(); ++j) {
    box.lower[j] -= margins[j];
    box.upper[j] += margins[j];
  }
  return box;
}

Box box_of(const Sample& sample) {
  Box box;
  for (std::size_t j = 0; j < sample.dimension(); ++j) {
    const Range range = range_of(sample, j);
    box.lower[j] = range.lower;
    box.upper[j] = range.upper;
  }
  return box;
}

LatticeLayout lay_out(const Target& target, const Box& box, const Coordinates& cell,
                      double fold_to) {
  std::array<AxisPlan, max_lattice_dimension> storage;
  const std::span<AxisPlan> plans(storage.data(), target.dimension);
  LatticeLayout layout;
  for (std::size_t j = 0; j < plans.size(); ++j) {
    plans[j] = plan_axis(target.bounds[j], box.lower[j], box.upper[j], cell[j]);
    if (target.rounding_step[j] > 0.0)
      plans[j].cell = commensurate(cell[j], target.rounding_step[j]);
  }
  while (true) {
    layout.cells = 1.0;
    for (const AxisPlan& plan : plans) layout.cells *= plan.nodes();
    if (!(layout.cells > fold_to) || std::isinf(layout.cells)) break;
    std::ranges::max_element(plans, {}, &AxisPlan::nodes)->period *= 0.5;
  }
  if (!(layout.cells <= tuning::most_nodes)) return layout;

  layout.lattice.dimension = target.dimension;
  for (std::size_t j = 0; j < plans.size(); ++j) {
    const AxisPlan& plan = plans[j];
    const std::size_t length = fast_length(static_cast<std::size_t>(plan.nodes()));
    const bool keep_cell = target.rounding_step[j] > 0.0 && !plan.exact_period;
    const double step = keep_cell ? plan.cell : plan.period / static_cast<double>(length);
    const bool free = plan.side == 0 && !plan.exact_period;
    layout.lattice.shape[j] = length;
    layout.lattice.steps[j][j] = step;
    layout.lattice.origin[j] =
        plan.anchor - (free ? 0.5 * step * static_cast<double>(length - 1) : 0.0);
    layout.side[j] = plan.side;
  }
  return layout;
}

Lattice support_nodes(const LatticeLayout& layout, const Lattice& lattice) {
  Lattice nodes = lattice;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    if (layout.side[j] == 0) continue;
    const std::ptrdiff_t first = first_support_node(layout.side[j], lattice.shape[j]);
    nodes.origin[j] += static_cast<double>(first) * lattice.steps[j][j];
    nodes.shape[j] = fast_length(lattice.shape[j] / 2 + 2 * overhang + 1);
  }
  return nodes;
}

std::vector<std::vector<double>> node_axes(const Lattice& nodes, const Shape& first,
                                           const Shape& count) {
  std::vector<std::vector<double>> axes(nodes.dimension);
  for (std::size_t j = 0; j < axes.size(); ++j) {
    for (std::size_t k = first[j]; k < first[j] + count[j]; ++k) {
      axes[j].push_back(nodes.origin[j] + static_cast<double>(k) * nodes.steps[j][j]);
    }
  }
  return axes;
}

Patch cropped(const LatticeLayout& layout, Patch patch) {
  if (!layout.mirrored()) return patch;
  const Shape& shape = patch.lattice.shape;
  Patch kept;
  kept.lattice = support_nodes(layout, patch.lattice);
  std::array<std::vector<std::size_t>, max_lattice_dimension> sources;
  for (std::size_t j = 0; j < sources.size(); ++j) {
    const auto length = static_cast<std::ptrdiff_t>(shape[j]);
    const auto first =
        static_cast<std::size_t>(first_support_node(layout.side[j], shape[j]) % length + length);
    for (std::size_t k = 0; k < kept.lattice.shape[j]; ++k)
      sources[j].push_back((first + k) % shape[j]);
  }
  kept.coefficients.reserve(kept.lattice.size());
  for (const std::size_t i : sources[0]) {
    for (const std::size_t j : sources[1]) {
      for (const std::size_t k : sources[2]) {
        kept.coefficients.push_back(patch.coefficients[(i * shape[1] + j) * shape[2] + k]);
      }
    }
  }
  return kept;
}

void set_limits(const LatticeLayout& layout, const Target& target, Patch& patch) {
  const Lattice& lattice = layout.lattice;
  for (std::size_t j = 0; j < target.dimension; ++j) {
    Bounds& limits = patch.limits[j];
    limits = target.bounds[j].periodic ? target.bounds[j] : Bounds{};
    if (layout.side[j] == 0) continue;
    // The margin keeps rounding from cutting off a point that lies on the far bound.
    const double half = (0.5 + 1e-12) * lattice.steps[j][j] * static_cast<double>(lattice.shape[j]);
    limits.lower = std::max(target.bounds[j].lower, lattice.origin[j] - half);
    limits.upper = std::min(target.bounds[j].upper, lattice.origin[j] + half);
  }
}

}  // namespace lepski::inline grid
