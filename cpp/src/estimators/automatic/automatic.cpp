#include "estimators/automatic/automatic.hpp"

#include <algorithm>
#include <utility>

#include "column/table.hpp"
#include "estimators/automatic/column_fit.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/joint.hpp"
#include "estimators/automatic/lattice_fit.hpp"
#include "estimators/automatic/noisy/noisy.hpp"
#include "field/field_queries.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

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
