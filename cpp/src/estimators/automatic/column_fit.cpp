#include "estimators/automatic/column_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/bounds.hpp"
#include "base/products.hpp"
#include "estimators/automatic/candidates.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/faithfulness.hpp"
#include "estimators/automatic/shapes/jumps.hpp"
#include "field/field_queries.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

Bounds support_of(const Column& column, Bounds bounds) {
  const std::vector<double>& atoms = column.atoms.values;
  if (atoms.empty() || bounds.periodic) return bounds;
  const auto is_all_atom = [](const Column::Value& value) {
    return value.atom_weight == value.weight;
  };
  if (is_all_atom(column.values.front())) bounds.lower = atoms.front();
  if (is_all_atom(column.values.back())) bounds.upper = atoms.back();
  return bounds;
}

/// Runs of neighbouring points, each at its middle one, so that there are at most `most`.
WeightedPoints thinned(const WeightedPoints& rows, std::size_t most) {
  const std::size_t run = 1 + (rows.size() - 1) / most;
  WeightedPoints kept;
  kept.lower = rows.lower;
  kept.upper = rows.upper;
  for (std::size_t first = 0; first < rows.size(); first += run) {
    const std::size_t count = std::min(run, rows.size() - first);
    const auto sum = [&](const std::vector<double>& values) {
      return std::reduce(&values[first], &values[first] + count);
    };
    kept.points.push_back(rows.points[first + count / 2]);
    kept.weights.push_back(sum(rows.weights));
    kept.squared_weights.push_back(sum(rows.squared_weights));
  }
  return kept;
}

/// A column that has a tamer scale may have a power tail, so its floor reaches further, on either
/// scale. It is made light enough to leave the rows' variance alone.
void widen_floor(Field& field, const Transform& frame, const WeightedPoints& rows) {
  NormalKernels& floor = field.kernels.back();
  floor.scales[0] *= 4.0;
  const auto [mean, covariance] = moments(rows);
  double error = 0.0;  // Of the rows' variance, as a share of it.
  for (std::size_t i = 0; i < rows.size(); ++i)
    error += rows.squared_weights[i] *
             std::pow(std::pow(rows.points[i] - mean[0], 2) / covariance(0, 0) - 1.0, 2);
  error = std::sqrt(error) / total_weight(rows);
  double variance = 0.0;
  for (const double sign : {-1.0, 1.0}) {
    const double z = floor.centres[0] + sign * floor.scales[0] * floor.factor(0, 0);
    variance += 0.5 * std::pow(frame.inverse(z) - mean[0], 2);
  }
  floor.weights[0] = std::min(floor.weights[0],
                              tuning::floor_variance_errors * error * covariance(0, 0) / variance);
  normalise(field);
}

/// The fit's log-likelihood of its own rows, less its optimism.
double likelihood(const LatticeFit& fit, const WeightedPoints& rows) {
  const double size = effective_size(rows);
  const Placed placed{.rows = rows, .log_slopes = std::vector<double>(rows.size())};
  return dot(corrected_scores(fit.estimate.density, placed, fit.optimism / size), rows.weights) *
         size / total_weight(rows);
}

}  // namespace

Bounds transformed(const Bounds& bounds, const Transform& transform) {
  return {transform(bounds.lower).value, transform(bounds.upper).value, bounds.periodic};
}

ColumnModel::ColumnModel(const WeightedPoints& rows, const Bounds& given, const ColumnAtoms& known)
    : column(rows, given, known),
      bounds(given),
      support(support_of(column, given)),
      scale(tame_scale(column, given)) {}

double ColumnModel::median() const {
  return column.quantile(0.50001 * total_weight(column.continuous));
}

double ColumnModel::resolution() const { return std::max(0.5 * column.step, column.heap_width); }

Estimate fit_column(const ColumnModel& model, const tuning::Refinement& constants) {
  const Column& column = model.column;
  const double total = total_weight(column.continuous) +
                       std::reduce(column.atom_weights.begin(), column.atom_weights.end());
  Estimate estimate;
  for (std::size_t k = 0; k < column.atom_weights.size(); ++k)
    estimate.atoms.push_back({{column.atoms.values[k]}, column.atom_weights[k] / total});
  estimate.columns = {column.atoms};
  estimate.rounding = {column.step};
  estimate.bandwidth = {column.atoms.width};
  estimate.edges.resize(1);
  const WeightedPoints& data = column.continuous;

  std::vector<Transform> frames;
  if (data.size() > 0 && model.scale.gain <= tuning::most_gain_on_own_scale) frames.emplace_back();
  if (!model.scale.transform.is_identity()) frames.push_back(model.scale.transform);
  const WeightedPoints scored = frames.empty() ? WeightedPoints() : thinned(data, 1024);
  std::vector<TransformedField> curves;
  std::vector<double> jumps;
  std::vector<std::vector<double>> scores;
  for (const Transform& frame : frames) {
    const WeightedPoints latent = column::transformed(data, frame);
    const double resolution =
        frame.is_identity() ? model.resolution() : column.heap_width * frame(model.median()).slope;
    const auto fitted = [&](std::span<const double> jumps) {
      return fit_on_lattices(latent, {transformed(model.support, frame)}, {resolution}, {},
                             constants, jumps);
    };
    std::vector<double> cuts = jumps;
    for (double& cut : cuts) cut = frame(cut).value;
    LatticeFit fit = fitted(cuts);
    if (curves.empty()) {
      const double slope = frame(model.median()).slope;
      set_bandwidths(estimate, fit.estimate, {&slope, 1});
      const Bounds& edges = fit.estimate.edges[0];
      estimate.edges = {{frame.inverse(edges.lower), frame.inverse(edges.upper)}};
      if (!model.bounds.periodic) cuts = find_jumps(latent, resolution);
      LatticeFit cut = cuts.empty() ? LatticeFit() : fitted(cuts);
      const double cost = tuning::jump_cost * static_cast<double>(cuts.size());
      if (!cuts.empty() && likelihood(cut, latent) - cost > likelihood(fit, latent)) {
        fit = std::move(cut);
        for (const double place : cuts) jumps.push_back(frame.inverse(place));
      }
    }
    const bool enough = curves.empty() && jumps.empty() && fit.leaves_little(effective_size(data));
    if (frames.size() > 1 && !enough) {
      Placed placed{.rows = scored, .log_slopes = {}};
      for (double& x : placed.rows.points) {
        const Transform::Image image = frame(x);
        x = image.value;
        placed.log_slopes.push_back(std::log(image.slope));
      }
      scores.push_back(
          corrected_scores(fit.estimate.density, placed, fit.optimism / effective_size(data)));
    }
    if (!model.scale.transform.is_identity()) widen_floor(fit.estimate.density, frame, data);
    curves.push_back({{frame}, std::move(fit.estimate.density)});
    if (enough) break;
  }
  if (curves.size() > 1) {
    const std::vector<double> weights = candidate_weights(scores, scored, std::array{1.0, 1.0});
    for (std::size_t k = 0; k < curves.size(); ++k) field::scale(curves[k].latent, weights[k]);
    std::erase_if(curves, [](const TransformedField& curve) { return mass(curve.latent) == 0.0; });
  }
  if (!curves.empty()) make_faithful(curves, column, column.band * total / total_weight(data));
  set_law(estimate, std::move(curves), {{column.values.front().value}},
          {{column.values.back().value}},
          is_open(model.bounds) ? std::vector<Bounds>() : std::vector{model.bounds});
  return estimate;
}

}  // namespace lepski::inline automatic
