#include "inference/binned_fit.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "base/messages.hpp"
#include "column/column.hpp"
#include "estimators/automatic/noisy/homogeneity.hpp"
#include "grid/observed.hpp"
#include "inference/constants.hpp"
#include "inference/merged_rows.hpp"
#include "law/sections.hpp"
#include "sample/rounding.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline inference {
namespace {

Sample without_atoms(const Sample& sample, const Estimate& estimate) {
  return reweighted(sample, [&](std::span<const double> point) {
    for (std::size_t j = 0; j < point.size(); ++j) {
      if (is_on_atom(estimate, point, j)) return 0.0;
    }
    return 1.0;
  });
}

/// The group's noise in cells. Where it changes with the value, that is by the delta method at the
/// group's rows, to second order, since a bent scale moves the noise's mean.
Noise noise_in_cells(const Group& group, std::span<const CellAxis> axes) {
  const auto& [data, noise] = group;
  const std::vector<double> widths = noise.width(data.dimension);
  const double total = total_weight(data);
  Matrix scaling(data.dimension);
  std::vector<double> drifts(data.dimension);
  for (std::size_t j = 0; j < data.dimension; ++j) {
    const CellAxis& axis = axes[j];
    double log_cell = 0.0;
    for (std::size_t i = 0; i < data.size() && axis.stabilised; ++i) {
      const double x = data.point(i)[j];
      const double here = axis.position(x);
      const double rise = axis.position(x + widths[j]) - here;
      const double fall = here - axis.position(x - widths[j]);
      log_cell += data.weights[i] / total * std::log(axis.width(axis.cell_of(x)));
      // Where the scale bends within the noise, the second order would overshoot.
      const double most = std::min(rise, fall);
      drifts[j] += data.weights[i] / total * 0.5 * std::clamp(rise - fall, -most, most);
    }
    scaling(j, j) = axis.stabilised ? std::exp(-log_cell) : 1.0 / axis.unit;
  }
  Noise moved = noise.mapped(scaling.values);
  std::ranges::transform(moved.offset, drifts, moved.offset.begin(), std::plus());
  return moved;
}

/// A value is spread over its step of rounding, or the gap between preferred digits.
void move_into_cells(Group& group, std::span<const CellAxis> axes, std::span<const double> steps,
                     double total) {
  WeightedPoints& data = group.data;
  const std::size_t dimension = axes.size();
  if (!group.noise.none()) group.noise = noise_in_cells(group, axes);
  data.columns.clear();
  data.cell.assign(dimension, 1.0);
  data.extents.resize(data.points.size());
  for (std::size_t k = 0; k < data.points.size(); ++k) {
    const CellAxis& axis = axes[k % dimension];
    const double half = 0.5 * std::max(data.extents[k], steps[k % dimension]);
    const double x = data.points[k];
    const double lower = axis.position(x - half);
    const double upper = half > 0.0 ? axis.position(x + half) : lower;
    data.points[k] = std::midpoint(lower, upper);
    data.extents[k] = upper - lower;
    if (axis.levels.empty()) continue;
    // The fit has a level's whole mass in one cell.
    data.points[k] = static_cast<double>(axis.cell_of(x));
    data.extents[k] = 0.0;
  }
  measure_range(data);
  for (std::size_t j = 0; j < dimension; ++j) {
    data.lower[j] = std::min(data.lower[j], 0.0);
    data.upper[j] = std::max(data.upper[j], static_cast<double>(axes[j].size()));
  }
  for (double& weight : data.weights) weight /= total;
  for (double& square : data.squared_weights) square = square / total / total;
}

/// By the midpoint rule, or from draws where that would miss atoms.
std::vector<double> joint_masses(const BinnedFit& fit, const FittedLaw& law, bool by_draws) {
  std::vector<double> masses = fit.product([&](std::size_t j, std::size_t k) {
    return fit.axes[j].edges[k + 1] - fit.axes[j].edges[k];
  });
  if (by_draws) {
    std::ranges::fill(masses, 0.0);
    const std::vector<double> draws = law.draw(tuning::draws_for_atoms, 0);
    for (auto value = draws.begin(); value != draws.end();) {
      std::size_t node = 0;
      for (const CellAxis& axis : fit.axes) node = node * axis.size() + axis.cell_of(*value++);
      masses[node] += 1.0 / tuning::draws_for_atoms;
    }
    return masses;
  }
  std::vector<std::vector<double>> centres;
  for (const CellAxis& axis : fit.axes) {
    std::vector<double>& own = centres.emplace_back();
    for (std::size_t k = 0; k < axis.size(); ++k)
      own.push_back(std::midpoint(axis.edges[k], axis.edges[k + 1]));
  }
  std::ranges::transform(masses, law.grid(centres), masses.begin(), std::multiplies());
  return masses;
}

/// One step of iterative proportional fitting: gives the masses their exact sums along an axis.
void match_marginal(BinnedFit& fit, std::size_t j, const FittedLaw& marginal, bool with_atoms) {
  const CellAxis& axis = fit.axes[j];
  std::vector<double> factors(axis.size());
  double below = 0.0;
  for (std::size_t k = axis.margin; k < axis.size() - axis.margin; ++k) {
    const double next = k + 1 + axis.margin < axis.size() ? marginal.cdf(axis.edges[k + 1]) : 1.0;
    factors[k] = next - std::exchange(below, next);
  }
  for (const Atom& atom : with_atoms ? std::vector<Atom>() : marginal.atoms_on(0))
    factors[axis.cell_of(atom.point[0])] -= atom.share;
  const AxisView view(fit.lattice.shape, j);
  std::vector<double> sums(axis.size());
  for (std::size_t i = 0; i < fit.masses.size(); ++i)
    sums[i / view.inner % view.length] += fit.masses[i] += 1e-30;
  for (std::size_t k = 0; k < sums.size(); ++k) factors[k] = std::max(factors[k], 0.0) / sums[k];
  multiply_along(fit.masses, fit.lattice.shape, j, factors);
}

}  // namespace

bool rows_show_atoms(const Sample& sample, const Estimate& estimate, const FittedLaw& law) {
  double share = 0.0;
  for (std::size_t j = 0; j < law.dimension(); ++j) {
    double own = 0.0;
    for (const Atom& atom : law.atoms_on(j)) own += atom.share;
    share = std::max(share, own);
  }
  if (share == 0.0) return false;
  const Sample rest = without_atoms(sample, estimate);
  return has_noise(rest) && total_weight(rest) <= (1.0 - 0.99 * share) * total_weight(sample);
}

BinnedFit::BinnedFit(const Sample& sample, const Batches& batches, const FittedLaw& law,
                     const Estimate& estimate, bool with_atoms)
    : lattice{.dimension = law.dimension()}, size(effective_size(sample)) {
  const std::size_t dimension = law.dimension();
  const bool noisy = has_noise(sample);
  const auto modelled = [&](const Sample& all) {
    const Sample kept = with_atoms ? all : without_atoms(all, estimate);
    return noisy ? with_centred_noise(kept) : kept;
  };
  rows = modelled(sample);
  if (rows.groups.empty() || (!noisy && effective_size(rows) < 1.1))
    refuse("pdf_interval needs at least 2 rows that are not atoms");
  one_law = !noisy || share_one_law(rows);
  std::deque<Estimate> parts;
  std::deque<FittedLaw> marginals;
  for (std::size_t j = 0; j < dimension && dimension > 1; ++j)
    marginals.emplace_back(parts.emplace_back(marginal_of(law, {&j, 1})));
  const auto marginal = [&](std::size_t j) -> auto& { return dimension > 1 ? marginals[j] : law; };
  bool has_atoms = false;
  for (std::size_t j = 0; j < dimension; ++j) {
    const NoiseProfile noise(rows, j, one_law);
    lattice.shape[j] = axes.emplace_back(marginal(j), noise, dimension).size();
    noise_widths.push_back(noise.width() / axes[j].unit);
    has_atoms |= !marginal(j).atoms_on(0).empty();
  }
  std::vector<double> steps = find_rounding(rows).resolution;
  const double total = total_weight(sample);
  for (const Sample& batch : batches.samples) {
    Sample own = modelled(batch);
    for (Group& group : own.groups) move_into_cells(group, axes, steps, total);
    batch_shares.push_back(total_weight(batch) / total);
    batch_masses.push_back(own.groups.empty() ? std::vector<double>(lattice.size())
                                              : spread(own, &WeightedPoints::weights, lattice));
  }
  if (dimension == 1 && !noisy) {
    // On the line, ties mean what they do to the default fit, or the band would follow each heap.
    Column column(pooled(sample), law.bounds()[0]);
    // Copies have been counted already.
    const auto is_plain = [](const Column::Value& value) { return value.copied || value.exact; };
    const auto is_at = [](double value, const Atom& atom) { return atom.point[0] == value; };
    if (!std::ranges::all_of(column.values, is_plain) && !column.atoms.discrete &&
        std::ranges::equal(column.atoms.values, law.atoms_on(0), is_at)) {
      size = effective_size(column.continuous) * total / total_weight(column.continuous);
      rows = {{{std::move(column.continuous), {}}}};
      steps = {0.0};
    }
  }
  for (Group& group : rows.groups) move_into_cells(group, axes, steps, total);
  masses = joint_masses(*this, law, dimension > 1 && with_atoms && has_atoms);
  // What is left of a marginal without its own atoms still holds those of the other columns.
  for (std::size_t j = 0; j < dimension && (dimension == 1 || with_atoms || !has_atoms); ++j)
    match_marginal(*this, j, marginal(j), with_atoms);
}

std::vector<double> BinnedFit::mirrored(std::vector<double> values) const {
  for (std::size_t j = 0; j < axes.size(); ++j) {
    const AxisView view(lattice.shape, j);
    const CellAxis& axis = axes[j];
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t k = i / view.inner % view.length;
      const std::size_t source = axis.mirrored(k);
      if (source == k) continue;
      const double* line = &values[i - k * view.inner];
      // Both images fade to one value, so that they meet where the lattice wraps.
      const double meeting =
          std::min(line[axis.first * view.inner], line[(axis.last - 1) * view.inner]);
      const double depth =
          k < axis.first ? static_cast<double>(axis.first - k) / static_cast<double>(axis.first)
                         : static_cast<double>(k + 1 - axis.last) /
                               static_cast<double>(view.length - axis.last);
      values[i] =
          std::lerp(line[source * view.inner], meeting, depth * depth * (3.0 - 2.0 * depth));
    }
  }
  return values;
}

}  // namespace lepski::inline inference
