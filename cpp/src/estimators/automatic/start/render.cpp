#include "estimators/automatic/start/render.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/separable.hpp"
#include "base/simd.hpp"
#include "base/spline.hpp"
#include "base/threads.hpp"
#include "estimators/automatic/start/mixture_data.hpp"
#include "grid/filters.hpp"

namespace lepski::inline automatic {
namespace {

/// Adds exp(peak - ((place - centre) / deviation)^2 / 2) at the places where it is not negligible.
LEPSKI_CLONES void add_bell(double peak, double centre, double deviation,
                            std::span<const double> places, double* line) {
  constexpr double negligible = -36.0;
  if (peak <= negligible) return;
  const double reach = deviation * std::sqrt(2.0 * (peak - negligible));
  const std::ptrdiff_t begin = std::ranges::lower_bound(places, centre - reach) - places.begin();
  const std::ptrdiff_t end = std::ranges::upper_bound(places, centre + reach) - places.begin();
  const double scale = 0.5 / (deviation * deviation);
#pragma omp simd
  for (std::ptrdiff_t i = begin; i < end; ++i)
    line[i] += simd_exp(peak - scale * (places[i] - centre) * (places[i] - centre));
}

void add_normal(NormalComponent component, const Coordinates& widening, const NodeGrid& nodes,
                std::size_t first_line, std::span<double> density) {
  const std::size_t dimension = component.mean.size();
  const std::size_t last = dimension - 1;
  const std::vector<double>& along = nodes.places[last];
  for (std::size_t j = 0; j < dimension; ++j) component.covariance(j, j) += widening[j];
  const Matrix factor = factor_of(component);
  const double height = std::log(component.weight) -
                        0.5 * (log_determinant(factor) +
                               static_cast<double>(dimension) * std::log(2.0 * std::numbers::pi));
  const std::size_t across = dimension == 3 ? nodes.places[1].size() : 1;
  for (std::size_t line = 0; line * along.size() < density.size(); ++line) {
    const Shape index{(first_line + line) / across, (first_line + line) % across, 0};
    Coordinates z{};
    for (std::size_t j = 0; j < last; ++j) z[j] = nodes.places[j][index[j]] - component.mean[j];
    // The factor is triangular, so along a line only the last whitened coordinate changes.
    solve_lower(factor, z);
    const double centre = component.mean[last] - factor(last, last) * std::exchange(z[last], 0.0);
    add_bell(height - 0.5 * (z[0] * z[0] + z[1] * z[1]), centre, factor(last, last), along,
             &density[line * along.size()]);
  }
}

void add_warped(const WarpedMixture& clusters, const Coordinates& widening, const NodeGrid& nodes,
                const Lattice& lattice, std::size_t first_line, std::span<double> density) {
  if (clusters.empty()) return;
  const std::size_t last = lattice.dimension - 1;
  const std::vector<double>& along = nodes.places[last];
  const std::size_t across = last == 2 ? lattice.shape[1] : 1;
  AxisFactors columns;
  for (std::size_t line = first_line; columns[0].size() < density.size(); ++line) {
    const Shape index{line / across, line % across, 0};
    for (std::size_t j = 0; j < last; ++j)
      columns[j].insert(columns[j].end(), along.size(), nodes.places[j][index[j]]);
    columns[last].insert(columns[last].end(), along.begin(), along.end());
  }
  Columns points{.dimension = lattice.dimension, .count = density.size()};
  for (std::size_t j = 0; j <= last; ++j) points.values[j] = columns[j].data();
  for (WarpedComponent cluster : clusters) {
    for (std::size_t j = 0; j < lattice.dimension; ++j) {
      double variance = 1.0;
      for (std::size_t k = 0; k < lattice.dimension; ++k)
        variance += std::pow(cluster.matrix[j][k], 2) * widening[k];
      cluster.sharpening[j] = 1.0 / std::sqrt(variance);
    }
    add_density(cluster, points, density.data());
  }
}

}  // namespace

NodeGrid::NodeGrid(const BinnedGrid& grid) {
  const NodeCoordinates nodes(grid);
  for (std::size_t j = 0; j < grid.lattice.dimension; ++j) {
    widths[j].assign(grid.lattice.shape[j], nodes.step[j]);
    for (std::size_t k = 0; k < widths[j].size(); ++k)
      places[j].push_back(nodes.at(j, static_cast<double>(k)));
  }
}

std::vector<double> rendered(const Clusters& clusters, const Coordinates& lost_variance,
                             const NodeGrid& nodes, const BinnedGrid& grid) {
  Coordinates widening = lost_variance;
  for (std::size_t j = 0; j < grid.lattice.dimension; ++j) {
    widening[j] += spline_variance * std::pow(grid.cell[j] / grid.frame.deviation[j], 2);
  }
  std::vector<double> masses(grid.lattice.size());
  const std::size_t length = grid.lattice.shape[grid.lattice.dimension - 1];
  parallel_for(masses.size() / length, 8192 / length + 1,
               [&](std::size_t begin, std::size_t end, int /*thread*/) {
                 const auto lines =
                     std::span(masses).subspan(begin * length, (end - begin) * length);
                 for (const NormalComponent& component : clusters.normal)
                   add_normal(component, widening, nodes, begin, lines);
                 add_warped(clusters.warped, widening, nodes, grid.lattice, begin, lines);
               });
  multiply_separable(masses, grid.lattice.shape, nodes.widths);
  grid.fold(masses);
  normalise_masses(masses);
  return masses;
}

}  // namespace lepski::inline automatic
