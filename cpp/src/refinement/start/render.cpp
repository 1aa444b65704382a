#include "refinement/start/render.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/linear_algebra.hpp"
#include "base/separable.hpp"
#include "base/simd.hpp"
#include "base/spline.hpp"
#include "refinement/smoothing.hpp"
#include "refinement/start/mixture_data.hpp"

namespace lepski {
namespace {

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

void add_warped(const WarpedMixture& clusters, const Coordinates& widening, const Canvas& canvas,
                std::vector<double>& masses) {
  if (clusters.empty()) return;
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
  for (WarpedCluster cluster : clusters) {
    cluster.log_weight += std::log(nodes.cell_volume());
    for (std::size_t j = 0; j < dimension; ++j) {
      double variance = 1.0;
      for (std::size_t k = 0; k < dimension; ++k) {
        variance += std::pow(cluster.matrix[j][k], 2) * widening[k];
      }
      cluster.sharpening[j] = 1.0 / std::sqrt(variance);
    }
    add_density(cluster, points, masses.data());
  }
}

void add_normal(const NormalMixture& clusters, const Coordinates& widening, const Canvas& canvas,
                std::vector<double>& masses) {
  const Lattice& lattice = canvas.lattice;
  const std::size_t dimension = lattice.dimension;
  const std::size_t last = dimension - 1;
  const std::size_t length = lattice.shape[last];
  const NodeCoordinates nodes(canvas);
  for (NormalComponent component : clusters) {
    for (std::size_t j = 0; j < dimension; ++j) component.covariance(j, j) += widening[j];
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
}

}  // namespace

std::vector<double> rendered(const Clusters& clusters, const Coordinates& lost_variance,
                             const Canvas& canvas) {
  const NodeCoordinates nodes(canvas);
  Coordinates widening = lost_variance;
  for (std::size_t j = 0; j < widening.size(); ++j)
    widening[j] += spline_variance * nodes.step[j] * nodes.step[j];
  std::vector<double> masses(canvas.lattice.size());
  add_normal(clusters.normal, widening, canvas, masses);
  add_warped(clusters.warped, widening, canvas, masses);
  canvas.fold(masses);
  normalise_masses(masses);
  return masses;
}

}  // namespace lepski
