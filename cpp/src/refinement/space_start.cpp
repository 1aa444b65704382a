#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "base/separable.hpp"
#include "base/simd.hpp"
#include "base/spline.hpp"
#include "refinement/mixture_data.hpp"
#include "refinement/mixture_em.hpp"
#include "refinement/model_average.hpp"
#include "refinement/smoothing.hpp"
#include "refinement/start.hpp"
#include "refinement/warped_fit.hpp"
#include "refinement/warped_guess.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

/// The variance to add on one axis: what the fit lost, and the blur that a canvas's masses have.
double widening(const SpaceStart& start, const NodeCoordinates& nodes, std::size_t axis) {
  return start.lost_variance[axis] + spline_variance * nodes.step[axis] * nodes.step[axis];
}

/// Adds exp(constant + linear i + square i^2) to the nodes of a line where it is not negligible.
LEPSKI_CLONES void add_bell(double constant, double linear, double square, double* line,
                            int length) {
  constexpr double negligible = -36.0;
  const double centre = -0.5 * linear / square;
  const double room = constant + 0.5 * linear * centre - negligible;
  if (room <= 0.0) return;
  const double reach = std::sqrt(-room / square);
  const auto begin = static_cast<int>(std::clamp<double>(centre - reach, 0.0, length));
  const auto end = static_cast<int>(std::clamp<double>(centre + reach + 1.0, 0.0, length));
#pragma omp simd
  for (int i = begin / 8 * 8; i < std::min((end + 7) / 8 * 8, length); ++i) {
    line[i] += simd_exp(constant + i * (linear + i * square));
  }
}

void add_warped(const SpaceStart& start, const Canvas& canvas, std::vector<double>& masses) {
  if (start.warped.empty()) return;
  const NodeCoordinates nodes(canvas);
  const std::size_t dimension = canvas.lattice.dimension;
  Columns points{.dimension = dimension, .count = masses.size()};
  AxisFactors columns;
  for (std::size_t j = 0; j < dimension; ++j) {
    const AxisView view(canvas.lattice.shape, j);
    for (std::size_t line = 0; line < view.outer * view.length; ++line) {
      columns[j].insert(columns[j].end(), view.inner,
                        nodes.first[j] + nodes.step[j] * static_cast<double>(line % view.length));
    }
    points.values[j] = columns[j].data();
  }
  for (WarpedCluster cluster : start.warped) {
    cluster.log_weight += std::log(nodes.cell_volume());
    for (std::size_t j = 0; j < dimension; ++j) {
      double variance = 1.0;
      for (std::size_t k = 0; k < dimension; ++k) {
        variance += std::pow(cluster.matrix[j][k], 2) * widening(start, nodes, k);
      }
      cluster.sharpening[j] = 1.0 / std::sqrt(variance);
    }
    add_density(cluster, points, masses.data());
  }
}

/// Normal mixtures of growing size and, while they are small, their warped versions.
SpaceStart averaged_clusters(MixtureData data, const tuning::Refinement& constants) {
  const std::size_t dimension = data.dimension;
  const MixtureSettings settings{
      .parameter_cost = constants.parameter_cost,
      .temperature = constants.space_temperature,
      .prior_rows = constants.prior_rows,
      .tolerance = constants.em_tolerance,
      .progress_tolerance = constants.progress_tolerance,
      .most_components = std::min<std::size_t>(dimension == 2 ? 16 : 12, constants.most_clusters)};
  const auto normal_parameters = static_cast<double>((dimension + 1) * (dimension + 2)) / 2.0;
  const double cluster_cost =
      constants.parameter_cost * normal_parameters +
      constants.warp_cost *
          (static_cast<double>(WarpedCluster::parameter_count(dimension)) - normal_parameters);
  MixtureEm em(std::move(data), settings);
  std::vector<SpaceStart> models;
  std::vector<double> scores;
  // A warp waits until the next normal mixture is known, which often shows that it cannot win.
  WarpedMixture waiting;
  double last_score = -std::numeric_limits<double>::infinity();
  const double shape_cost = cluster_cost - constants.parameter_cost * normal_parameters;
  double waiting_hope = 0.0;
  const auto warp_waiting = [&] {
    const double to_beat = std::ranges::max(scores) - 3.0 * settings.temperature;
    if (waiting.empty() || waiting_hope < to_beat) return;
    const double cost = cluster_cost * static_cast<double>(waiting.size());
    scores.push_back(fit_warped(waiting, em.data(), settings, to_beat + cost) - cost);
    models.push_back({.normal = {}, .warped = waiting});
  };
  grow_mixtures(em, settings, [&](const NormalMixture& mixture, double score) {
    models.push_back({.normal = mixture, .warped = {}});
    scores.push_back(score);
    warp_waiting();
    waiting.clear();
    const auto clusters = static_cast<double>(mixture.size());
    const double best = std::ranges::max(scores);
    if (clusters > constants.most_warped || (score < best && score < last_score)) return best;
    last_score = score;
    waiting_hope = score;
    for (std::size_t k = 0; k < mixture.size(); ++k) {
      const auto [cluster, gain] = warped_guess(mixture[k], em.data(), em.rows_of(k));
      waiting.push_back(cluster);
      // Noise hides most of a shape from the expected rows.
      waiting_hope += (em.data().expect_rows ? 30.0 : 3.0) * gain - shape_cost;
    }
    return best;
  });
  warp_waiting();

  const std::vector<double> weights = model_weights(std::move(scores), settings.temperature);
  SpaceStart average;
  for (std::size_t m = 0; m < models.size(); ++m) {
    if (weights[m] == 0.0) continue;
    average.parameters +=
        weights[m] *
        (normal_parameters * static_cast<double>(models[m].normal.size()) +
         static_cast<double>(WarpedCluster::parameter_count(dimension) * models[m].warped.size()));
    for (NormalComponent& component : models[m].normal)
      average.normal.emplace_back(std::move(component)).weight *= weights[m];
    for (const WarpedCluster& cluster : models[m].warped)
      average.warped.emplace_back(cluster).log_weight += std::log(weights[m]);
  }
  return average;
}

}  // namespace

SpaceStart space_start(const Sample& part, const Canvas& canvas,
                       const tuning::Refinement& constants) {
  CoarseData coarse = coarse_data(part, canvas);
  SpaceStart start = averaged_clusters(std::move(coarse.data), constants);
  start.lost_variance = coarse.lost_variance;
  return start;
}

Start rendered(const SpaceStart& start, const Canvas& canvas) {
  const Lattice& lattice = canvas.lattice;
  const std::size_t dimension = lattice.dimension;
  const std::size_t last = dimension - 1;
  const std::size_t length = lattice.shape[last];
  const NodeCoordinates nodes(canvas);
  std::vector<double> masses(lattice.size());
  for (NormalComponent component : start.normal) {
    for (std::size_t j = 0; j < dimension; ++j)
      component.covariance(j, j) += widening(start, nodes, j);
    const Matrix factor = factor_of(component);
    const double height = std::log(component.weight * nodes.cell_volume()) -
                          0.5 * (log_determinant(factor) +
                                 static_cast<double>(dimension) * std::log(2.0 * std::numbers::pi));
    // The factor is triangular, so along a line only the last whitened coordinate changes.
    const double pace = nodes.step[last] / factor(last, last);
    for (std::size_t line = 0; line * length < masses.size(); ++line) {
      const Shape index = dimension == 3
                              ? Shape{line / lattice.shape[1], line % lattice.shape[1], 0}
                              : Shape{line, 0, 0};
      Coordinates z{};
      for (std::size_t j = 0; j < dimension; ++j) {
        z[j] = nodes.first[j] + nodes.step[j] * static_cast<double>(index[j]) - component.mean[j];
      }
      solve_lower(factor, z);
      add_bell(height - 0.5 * (z[0] * z[0] + z[1] * z[1] + z[2] * z[2]), -z[last] * pace,
               -0.5 * pace * pace, &masses[line * length], static_cast<int>(length));
    }
  }
  add_warped(start, canvas, masses);
  canvas.fold(masses);
  normalise_masses(masses);
  return {.masses = std::move(masses), .parameters = start.parameters};
}

}  // namespace lepski
