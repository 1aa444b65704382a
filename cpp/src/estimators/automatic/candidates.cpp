#include "estimators/automatic/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/bounds.hpp"
#include "field/evaluator.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "law/law.hpp"
#include "mixture/stacking.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

/// Enough to keep the logarithm finite between levels and past a floor or a cap, and too little to
/// be drawn.
constexpr double trace_of_mass = 1e-10;

bool same_bounds(const Field& first, const Field& second) {
  for (std::size_t j = 0; j < first.dimension; ++j) {
    const Bounds own = bounds_on(first, j);
    const Bounds other = bounds_on(second, j);
    if (own.lower != other.lower || own.upper != other.upper) return false;
  }
  return true;
}

}  // namespace

std::vector<double> corrected_scores(const Field& fit, const Placed& placed, double optimism) {
  std::vector<double> scores = Evaluator(fit).log_values(placed.rows.points);
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] += placed.log_slopes[i] - optimism;
  return scores;
}

std::vector<double> candidate_weights(std::span<const std::vector<double>> scores,
                                      const WeightedPoints& rows,
                                      std::span<const double> prior_rows) {
  if (scores.size() == 1) return {1.0};
  const double rows_per_weight =
      total_weight(rows) / std::reduce(rows.squared_weights.begin(), rows.squared_weights.end());
  std::vector<double> counts = rows.weights;
  for (double& count : counts) count *= rows_per_weight;
  return stacking_weights(scores, counts, prior_rows);
}

void set_law(Estimate& estimate, std::vector<TransformedField> terms, std::span<const double> lower,
             std::span<const double> upper, const std::vector<Bounds>& bounds) {
  double share = 1.0;
  for (const Atom& atom : estimate.atoms) share -= atom.share;
  Field& plain = estimate.density;
  plain = {.dimension = lower.size(), .patches = {}, .kernels = {}, .bounds = bounds};
  for (TransformedField& term : terms) {
    scale(term.latent, share);
    if (!has_pieces(plain) && same_bounds(plain, term.latent) &&
        std::ranges::all_of(term.transforms, &Transform::is_identity)) {
      plain = std::move(term.latent);
      plain.bounds = bounds;
    } else {
      estimate.transformed.push_back(std::move(term));
    }
  }
  const auto has_atoms = [](const ColumnAtoms& column) { return !column.values.empty(); };
  if (has_pieces(plain) || std::ranges::none_of(estimate.columns, has_atoms)) return;
  NormalKernels floor{Matrix(lower.size()), {}, {trace_of_mass}, {1.0}, true};
  for (std::size_t j = 0; j < lower.size(); ++j) {
    floor.centres.push_back(std::midpoint(lower[j], upper[j]));
    floor.factor(j, j) = std::max(upper[j] - lower[j], estimate.columns[j].width);
  }
  plain.kernels.push_back(std::move(floor));
}

void set_bandwidths(Estimate& estimate, const Estimate& latent, std::span<const double> slopes) {
  estimate.selection = latent.selection;
  if (std::ranges::count(slopes, 1.0) == std::ssize(slopes)) {
    estimate.bandwidth = latent.bandwidth;
    estimate.rotation = latent.rotation;
    return;
  }
  estimate.bandwidth = along_data_axes(latent.bandwidth, latent.rotation);
  std::vector<double>& candidates = estimate.selection.candidates;
  for (std::size_t j = 0; j < slopes.size(); ++j) {
    estimate.bandwidth[j] /= slopes[j];
    for (std::size_t k = j; k < candidates.size(); k += slopes.size())
      candidates[k] = candidates[k] / latent.bandwidth[j] * estimate.bandwidth[j];
  }
}

}  // namespace lepski::inline automatic
