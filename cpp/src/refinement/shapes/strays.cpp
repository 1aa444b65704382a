#include "refinement/shapes/strays.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "density/field_queries.hpp"

namespace lepski {

Blobs stray_blobs(const Cloud& strays, double total_weight, std::span<const double> centre,
                  std::span<const double> deviations, std::span<const Bounds> bounds) {
  const std::size_t dimension = strays.dimension;
  const auto distance = [&](std::span<const double> a, std::span<const double> b) {
    double square = 0.0;
    for (std::size_t j = 0; j < dimension; ++j)
      square += std::pow((a[j] - b[j]) / deviations[j], 2);
    return std::sqrt(square);
  };
  Blobs blobs{.factor = Matrix(dimension), .centres = strays.points, .weights = {}, .scales = {}};
  for (std::size_t j = 0; j < dimension; ++j) blobs.factor(j, j) = deviations[j];
  for (std::size_t i = 0; i < strays.size(); ++i) {
    const std::span<const double> point = strays.point(i);
    double nearest = std::numeric_limits<double>::infinity();
    double second = nearest;
    for (std::size_t k = 0; k < strays.size(); ++k) {
      if (k == i) continue;
      const double gap = distance(point, strays.point(k));
      second = std::min(second, std::max(nearest, gap));
      nearest = std::min(nearest, gap);
    }
    // A quarter of the way to the bulk adds only a sixteenth to the row's share of the variance.
    const double scale = std::max(std::min(second, 0.25 * distance(point, centre)), 0.3);
    // The mass that a bound will cut off is made up beforehand.
    double kept = 1.0;
    for (std::size_t j = 0; j < bounds.size(); ++j) {
      const double unit = std::sqrt(2.0) * scale * deviations[j];
      kept *= 0.5 * (std::erf((bounds[j].upper - point[j]) / unit) -
                     std::erf((bounds[j].lower - point[j]) / unit));
    }
    blobs.scales.push_back(scale);
    blobs.weights.push_back(strays.weights[i] / total_weight / std::max(kept, 1e-12));
  }
  return blobs;
}

void add_spill(Field& field, std::span<const Bounds> edges, std::span<const double> steps,
               double size) {
  std::optional<Moments> spread;
  for (std::size_t j = 0; j < edges.size(); ++j) {
    for (const double edge : {edges[j].lower, edges[j].upper}) {
      if (std::isinf(edge) || steps[j] > 0.0) continue;
      if (!spread) spread = moments(field);
      Blobs spill{.factor = Matrix(field.dimension),
                  .centres = spread->mean,
                  .weights = {1.2 / size},
                  .scales = {1.0},
                  .floor = true};
      for (std::size_t k = 0; k < field.dimension; ++k)
        spill.factor(k, k) = std::sqrt(spread->covariance(k, k));
      spill.factor(j, j) *= std::min(20.0 / size, 0.25);
      spill.centres[j] = edge + std::copysign(0.5 * spill.factor(j, j), edge - spread->mean[j]);
      field.blobs.push_back(std::move(spill));
    }
  }
}

}  // namespace lepski
