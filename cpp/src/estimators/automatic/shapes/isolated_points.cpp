#include "estimators/automatic/shapes/isolated_points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <optional>

#include "field/field_queries.hpp"

namespace lepski::inline automatic {

namespace {

/// The distance to a point's second neighbour, in the bulk's deviations.
double second_gap(const WeightedPoints& isolated, std::size_t index,
                  std::span<const double> deviations) {
  double nearest = std::numeric_limits<double>::infinity();
  double second = nearest;
  for (std::size_t k = 0; k < isolated.size(); ++k) {
    if (k == index) continue;
    double square = 0.0;
    for (std::size_t j = 0; j < isolated.dimension; ++j)
      square += std::pow((isolated.point(index)[j] - isolated.point(k)[j]) / deviations[j], 2);
    second = std::min(second, std::max(nearest, square));
    nearest = std::min(nearest, square);
  }
  return std::sqrt(second);
}

/// The share of a kernel that lies inside the bounds.
double kept_share(const NormalKernels& kernels, std::span<const double> point, double scale,
                  std::span<const Bounds> bounds) {
  double kept = 1.0;
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    const double unit = std::numbers::sqrt2 * scale * kernels.factor(j, j);
    kept *= 0.5 * (std::erf((bounds[j].upper - point[j]) / unit) -
                   std::erf((bounds[j].lower - point[j]) / unit));
  }
  return std::max(kept, 1e-12);
}

}  // namespace

void add_isolated_points(Field& field, const WeightedPoints& isolated, double total_weight,
                         std::span<const double> centre, std::span<const double> deviations) {
  const std::size_t dimension = isolated.dimension;
  // Kernels are quicker to evaluate if they share a shape, so the ratios of widths are powers of 4.
  std::map<std::vector<double>, NormalKernels> by_shape;
  for (std::size_t i = 0; i < isolated.size(); ++i) {
    const std::span<const double> point = isolated.point(i);
    const double gap = second_gap(isolated, i, deviations);
    std::vector<double> shape(dimension);
    for (std::size_t j = 0; j < dimension; ++j) {
      // A quarter of the way to the bulk adds only a sixteenth to the row's share of the variance.
      const double quarter = 0.25 * std::abs(point[j] - centre[j]) / deviations[j];
      shape[j] = std::max(std::min(gap, std::max(quarter, 1.0)), 0.3);
    }
    const double scale = std::ranges::max(shape);
    for (double& width : shape) width = std::pow(4.0, std::round(0.5 * std::log2(width / scale)));
    NormalKernels& kernels = by_shape[shape];
    kernels.factor = Matrix(dimension);
    for (std::size_t j = 0; j < dimension; ++j) kernels.factor(j, j) = shape[j] * deviations[j];
    kernels.centres.insert(kernels.centres.end(), point.begin(), point.end());
    kernels.scales.push_back(scale);
    kernels.weights.push_back(isolated.weights[i] / total_weight /
                              kept_share(kernels, point, scale, field.bounds));
  }
  for (auto& [shape, kernels] : by_shape) field.kernels.push_back(std::move(kernels));
}

void add_spill(Field& field, std::span<const Bounds> edges, std::span<const double> steps,
               double size) {
  std::optional<Moments> spread;
  for (std::size_t j = 0; j < edges.size(); ++j) {
    for (const double edge : {edges[j].lower, edges[j].upper}) {
      if (std::isinf(edge) || steps[j] > 0.0) continue;
      if (!spread) spread = moments(field);
      NormalKernels spill{.factor = Matrix(field.dimension),
                          .centres = spread->mean,
                          .weights = {1.2 / size},
                          .scales = {1.0},
                          .floor = true};
      for (std::size_t k = 0; k < field.dimension; ++k)
        spill.factor(k, k) = std::sqrt(spread->covariance(k, k));
      spill.factor(j, j) *= std::min(2.2 / std::sqrt(size), 0.25);
      spill.centres[j] = edge;
      field.kernels.push_back(std::move(spill));
    }
  }
}

}  // namespace lepski::inline automatic
