#include "estimators/automatic/noisy/exact_levels.hpp"

#include <algorithm>
#include <cmath>

#include "column/column.hpp"
#include "estimators/automatic/noisy/constants.hpp"
#include "estimators/automatic/noisy/strata.hpp"
#include "field/section.hpp"
#include "law/law.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline automatic {
namespace {

/// A level is the latent interval of this half-width, which holds all of a standard normal law.
constexpr double latent_reach = 12.0;

template <typename Entry>
void insert_at(std::vector<Entry>& entries, std::size_t place, Entry entry) {
  entries.insert(entries.begin() + static_cast<std::ptrdiff_t>(place), std::move(entry));
}

/// The product of a patch and one cubic B-spline about 0 on a new axis.
Patch with_axis(const Patch& patch, std::size_t axis) {
  constexpr std::size_t nodes = 5;
  const Lattice& old = patch.lattice;
  Patch wider;
  Lattice& lattice = wider.lattice;
  lattice.dimension = old.dimension + 1;
  const auto moved = [&](std::size_t j) { return j < axis ? j : j + 1; };
  std::size_t inner = 1;
  for (std::size_t j = 0; j < old.dimension; ++j) {
    lattice.shape[moved(j)] = old.shape[j];
    lattice.origin[moved(j)] = old.origin[j];
    for (std::size_t k = 0; k < old.dimension; ++k)
      lattice.steps[moved(j)][moved(k)] = old.steps[j][k];
    wider.limits[moved(j)] = patch.limits[j];
    if (j >= axis) inner *= old.shape[j];
  }
  lattice.shape[axis] = nodes;
  lattice.origin[axis] = -2.0;
  wider.coefficients.resize(lattice.size());
  for (std::size_t i = 0; i < patch.coefficients.size(); ++i)
    wider.coefficients[(i / inner * nodes + 2) * inner + i % inner] = patch.coefficients[i];
  return wider;
}

/// The product of the kernels and a standard normal law on a new axis. It is as wide as that for
/// the widest of them.
NormalKernels with_axis(NormalKernels kernels, std::size_t axis) {
  const std::size_t old = kernels.factor.size;
  Matrix factor(old + 1);
  factor(axis, axis) = 1.0 / std::ranges::max(kernels.scales);
  for (std::size_t j = 0; j < old; ++j) {
    for (std::size_t k = 0; k <= j; ++k)
      factor(j < axis ? j : j + 1, k < axis ? k : k + 1) = kernels.factor(j, k);
  }
  kernels.factor = std::move(factor);
  for (std::size_t k = kernels.weights.size(); k-- > 0;)
    insert_at(kernels.centres, k * old + axis, 0.0);
  return kernels;
}

Field with_axis(Field field, std::size_t axis) {
  ++field.dimension;
  for (Patch& patch : field.patches) patch = with_axis(patch, axis);
  for (NormalKernels& kernels : field.kernels) kernels = with_axis(std::move(kernels), axis);
  if (!field.bounds.empty()) insert_at(field.bounds, axis, {});
  return field;
}

}  // namespace

std::optional<ExactLevels> exact_levels(const Sample& sample, std::span<const Bounds> bounds) {
  const std::size_t dimension = sample.dimension();
  const std::vector<double> widths = noise_width(sample);
  const double most_levels = std::clamp(effective_size(sample) / tuning::rows_per_level, 2.0,
                                        static_cast<double>(tuning::most_levels));
  std::optional<Column> best;
  ExactLevels split;
  for (std::size_t j = 0; j < dimension && dimension > 1; ++j) {
    const Bounds own = bounds.empty() ? Bounds{} : bounds[j];
    const auto shifts = [&](const Group& group) { return group.noise.centre(dimension)[j] != 0.0; };
    if (widths[j] > 0.0 || own.periodic || std::ranges::any_of(sample.groups, shifts)) continue;
    Column column(pooled(marginal_sample(sample, {&j, 1})), own);
    const std::size_t count = column.atoms.values.size();
    if (count == 0 || static_cast<double>(count) > most_levels) continue;
    if (best && best->atoms.values.size() <= count) continue;
    best = std::move(column);
    split.axis = j;
  }
  if (!best) return std::nullopt;

  split.atoms = best->atoms;
  std::vector<std::size_t> others;
  for (std::size_t j = 0; j < dimension; ++j) {
    if (j != split.axis) others.push_back(j);
  }
  const auto on_atom = [&](std::span<const double> point) {
    const Column::Value& value = best->nearest(point[split.axis]);
    return value.atom_weight / value.weight;
  };
  for (const double atom : split.atoms.values) {
    const Sample rows = reweighted(sample, [&](std::span<const double> point) {
      return best->nearest(point[split.axis]).value == atom ? on_atom(point) : 0.0;
    });
    split.shares.push_back(best->nearest(atom).atom_weight / total_weight(sample));
    const bool own = !rows.groups.empty() && has_shape(marginal_sample(rows, others));
    split.levels.push_back(marginal_sample(own ? rows : sample, others));
  }
  split.rest = reweighted(sample, [&](auto point) { return 1.0 - on_atom(point); });
  if (!split.rest.groups.empty() && !has_shape(split.rest)) return std::nullopt;
  return split;
}

Estimate on_level(Estimate others, const ExactLevels& split, std::size_t level,
                  std::span<const Bounds> bounds) {
  const std::size_t axis = split.axis;
  const std::size_t old = others.density.dimension;
  const double value = split.atoms.values[level];
  const double slope = 1.0 / split.atoms.width;
  Estimate law;
  law.density = {
      .dimension = old + 1, .patches = {}, .kernels = {}, .bounds = {bounds.begin(), bounds.end()}};
  law.transformed = std::move(others.transformed);
  if (has_pieces(others.density))
    law.transformed.push_back({std::vector<Transform>(old), std::move(others.density)});
  for (auto& [transforms, latent] : law.transformed) {
    insert_at(transforms, axis, {{value, value}, {-latent_reach, latent_reach}, {slope, slope}});
    latent = with_axis(std::move(latent), axis);
  }
  law.atoms = std::move(others.atoms);
  for (Atom& atom : law.atoms) insert_at(atom.point, axis, value);
  law.columns = std::move(others.columns);
  law.columns.resize(old);
  insert_at(law.columns, axis, split.atoms);
  law.bandwidth = along_data_axes(others.bandwidth, others.rotation);
  insert_at(law.bandwidth, axis, split.atoms.width);
  return law;
}

}  // namespace lepski::inline automatic
