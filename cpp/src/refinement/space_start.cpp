#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "base/simd.hpp"
#include "base/spline.hpp"
#include "refinement/likelihood.hpp"
#include "refinement/start.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

/// A canvas's nodes in the frame's coordinates: standard deviations from its centre.
struct NodeCoordinates {
  Coordinates first{}, step{1, 1, 1};

  explicit NodeCoordinates(const Canvas& canvas) {
    const Coordinates centre = canvas.lattice.index_of(canvas.frame.centre);
    for (std::size_t j = 0; j < canvas.lattice.dimension; ++j) {
      step[j] = canvas.cell[j] / canvas.frame.deviation[j];
      first[j] = -centre[j] * step[j];
    }
  }

  [[nodiscard]] double blur(std::size_t axis) const {
    return spline_variance * step[axis] * step[axis];
  }
};

/// The nodes that hold more than a trace of a row, with their places in the canvas.
std::vector<std::size_t> add_nodes(const Canvas& canvas, std::span<const double> masses,
                                   double size, MixtureData& data) {
  const NodeCoordinates nodes(canvas);
  const Shape& shape = canvas.lattice.shape;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    if (masses[i] * size < 2e-3) continue;
    const Shape index{i / (shape[1] * shape[2]), i / shape[2] % shape[1], i % shape[2]};
    for (std::size_t j = 0; j < data.dimension; ++j) {
      data.points.push_back(nodes.first[j] + nodes.step[j] * static_cast<double>(index[j]));
    }
    data.rows.push_back(masses[i] * size);
    places.push_back(i);
  }
  return places;
}

void add_rows(const Sample& part, const Canvas& canvas, MixtureData& data) {
  const NodeCoordinates nodes(canvas);
  const double rows_per_weight = canvas.observed.size / total_weight(part);
  for (const auto& [cloud, noise] : part.groups) {
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      const Coordinates index = canvas.lattice.index_of(cloud.point(i));
      for (std::size_t j = 0; j < data.dimension; ++j) {
        data.points.push_back(nodes.first[j] + nodes.step[j] * index[j]);
      }
      data.rows.push_back(cloud.weights[i] * rows_per_weight);
    }
  }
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

}  // namespace

NormalMixture space_start(const Sample& part, const Canvas& canvas,
                          const tuning::Refinement& constants) {
  const std::size_t dimension = canvas.lattice.dimension;
  const NodeCoordinates nodes(canvas);
  const Likelihood likelihood(canvas);
  MixtureData data;
  data.dimension = dimension;
  const std::vector<std::size_t> places =
      add_nodes(canvas, canvas.with_noise_transposed(canvas.counts), likelihood.size(), data);
  std::size_t points = 0;
  for (const Group& group : part.groups) points += group.cloud.size();
  const bool blurred = canvas.noisy() || points > places.size();
  if (!blurred) {
    data.points.clear();
    data.rows.clear();
    add_rows(part, canvas, data);
  }
  for (std::size_t j = 0; j < dimension; ++j) {
    const double rounding = 0.6 * canvas.frame.resolution[j] / canvas.frame.deviation[j];
    data.least_variance.push_back(rounding * rounding + (blurred ? 1.3 : 0.3) * nodes.blur(j));
  }
  if (canvas.noisy()) {
    const double log_cell = std::log(nodes.step[0] * nodes.step[1] * nodes.step[2]);
    data.expect_rows = [&, log_cell](std::span<const double> log_density, std::span<double> rows) {
      std::vector<double> masses(canvas.counts.size());
      double held = 0.0;
      for (std::size_t i = 0; i < places.size(); ++i) {
        held += masses[places[i]] = std::exp(log_density[i] + log_cell);
      }
      const std::vector<double> expected = canvas.with_noise(masses);
      const std::vector<double> back = canvas.with_noise_transposed(likelihood.ratios(expected));
      for (std::size_t i = 0; i < places.size(); ++i) {
        rows[i] = likelihood.size() * masses[places[i]] * std::max(back[places[i]], 0.0);
      }
      // Mass that misses the nodes is lost to the model, not excused from it.
      return likelihood.of(expected) + likelihood.size() * std::min(held, 1.0);
    };
  }

  NormalMixture mixture =
      averaged_mixture(std::move(data), {.parameter_cost = constants.parameter_cost,
                                         .temperature = constants.space_temperature,
                                         .prior_rows = constants.prior_rows,
                                         .tolerance = constants.em_tolerance,
                                         .most_components = dimension == 2 ? 16U : 12U});
  for (NormalComponent& component : mixture) {
    for (std::size_t j = 0; j < dimension && blurred; ++j)
      component.covariance(j, j) -= nodes.blur(j);
  }
  return mixture;
}

std::vector<double> rendered(const NormalMixture& mixture, const Canvas& canvas) {
  const Lattice& lattice = canvas.lattice;
  const std::size_t dimension = lattice.dimension;
  const std::size_t last = dimension - 1;
  const std::size_t length = lattice.shape[last];
  const NodeCoordinates nodes(canvas);
  std::vector<double> masses(lattice.size());
  for (const NormalComponent& component : mixture) {
    Matrix covariance = component.covariance;
    for (std::size_t j = 0; j < dimension; ++j) covariance(j, j) += nodes.blur(j);
    const Matrix factor = *cholesky(covariance);
    const double height =
        std::log(component.weight * nodes.step[0] * nodes.step[1] * nodes.step[2]) -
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
  canvas.fold(masses);
  const double scale = 1.0 / std::reduce(masses.begin(), masses.end());
  for (double& mass : masses) mass *= scale;
  return masses;
}

}  // namespace lepski
