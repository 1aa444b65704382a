#include "estimators/automatic/automatic.hpp"

#include <algorithm>
#include <utility>

#include "column/table.hpp"
#include "estimators/automatic/column_fit.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/joint.hpp"
#include "estimators/automatic/lattice_fit.hpp"
#include "estimators/automatic/noisy_forest.hpp"
#include "field/field_queries.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

/// Noise adds on the data's own scale, so that is the only frame.
Estimate fit_noisy(Sample sample, const Options& options, std::span<const int> order,
                   const tuning::Refinement& constants) {
  sample = without_swamped_groups(std::move(sample));
  if (sample.dimension() > max_lattice_dimension)
    return fit_noisy_forests(with_centred_noise(std::move(sample)), options.bounds, constants);
  const Rounding rounding = find_rounding(sample);
  for (auto& [data, noise] : sample.groups) {
    if (std::ranges::min(rounding.resolution) > 0.0 || data.rows != data.size()) continue;
    // Equal rows of continuous values are copies of one draw.
    data = distinct_rows(data);
    data.rows = data.size();
    for (std::size_t i = 0; i < data.size(); ++i)
      data.squared_weights[i] = data.weights[i] * data.weights[i];
  }
  Estimate estimate =
      fit_on_lattices(std::move(sample), options.bounds, rounding, order, constants).estimate;
  estimate.rounding = rounding.step;
  return estimate;
}

/// Of the density that `pdf` shows: without atoms, and with each discrete level spread over its
/// width.
Estimate clean_derivative(const Sample& sample, const Options& options, std::span<const int> order,
                          const tuning::Refinement& constants) {
  const std::size_t dimension = sample.dimension();
  std::vector<Column> columns;
  std::vector<const Column*> views;
  std::vector<double> resolution;
  columns.reserve(dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    views.push_back(&columns.emplace_back(pooled(marginal_sample(sample, {&j, 1})),
                                          options.bounds.empty() ? Bounds{} : options.bounds[j]));
    resolution.push_back(columns[j].atoms.discrete ? columns[j].atoms.width : columns[j].step);
  }
  WeightedPoints rows = columns[0].continuous;
  if (dimension > 1 || columns[0].atoms.discrete) {
    rows = distinct_rows(pooled(sample));
    allow_for_copies(rows, views);
    rows = without_atoms(dequantised(rows, views, tuning::most_drawn_rows, false), views);
  }
  const double share = total_weight(rows) / total_weight(sample);
  Estimate estimate;
  estimate.kind = EstimateKind::surface;
  if (share == 0.0) return estimate;
  estimate =
      fit_on_lattices(std::move(rows), options.bounds, resolution, order, constants).estimate;
  scale(estimate.surface.field, share);
  return estimate;
}

}  // namespace

Estimate refine(Sample sample, const Options& options, std::span<const int> order,
                const tuning::Refinement& constants) {
  sample = with_centred_noise(std::move(sample));
  if (has_noise(sample)) return fit_noisy(std::move(sample), options, order, constants);
  if (!order.empty()) return clean_derivative(sample, options, order, constants);
  if (sample.dimension() > 1) return fit_jointly(pooled(sample), options.bounds, constants);
  const Bounds bounds = options.bounds.empty() ? Bounds{} : options.bounds[0];
  return fit_column(ColumnModel(pooled(sample), bounds), constants);
}

}  // namespace lepski::inline automatic
