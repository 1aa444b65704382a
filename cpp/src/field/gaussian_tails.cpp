#include "field/gaussian_tails.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "field/direct/point_sum.hpp"
#include "field/evaluator.hpp"
#include "field/normal_axis.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline field {
namespace {

/// Above every grid::tuning::reach_tolerance, the share of its peak at which a kernel is cut off.
constexpr double tabulated_share = 0.2;

double log_least_tabulated(const Sample& sample, std::span<const double> bandwidth) {
  double heaviest_row = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    for (std::size_t i = 0; i < data.size(); ++i)
      heaviest_row = std::max(heaviest_row, data.squared_weights[i] / data.weights[i]);
  }
  double log_height = std::log(tabulated_share * heaviest_row / total_weight(sample));
  for (const double h : bandwidth) log_height -= std::log(std::sqrt(2 * std::numbers::pi) * h);
  return log_height;
}

void add_mirror_images(NormalKernels& kernels, std::size_t axis, const Bounds& bounds) {
  const std::size_t dimension = kernels.factor.size;
  const double reach = normal_reach * kernels.factor(axis, axis);
  std::vector<Image> images;
  for (std::size_t i = kernels.weights.size(); i-- > 0;) {
    find_images(kernels.centres[i * dimension + axis], bounds, reach, 0, images);
    for (const Image& image : std::span(images).subspan(1)) {
      for (std::size_t j = 0; j < dimension; ++j)
        kernels.centres.push_back(j == axis ? image.position : kernels.centres[i * dimension + j]);
      kernels.weights.push_back(kernels.weights[i]);
    }
  }
}

Field gaussian_sum(const Sample& sample, std::span<const double> bandwidth,
                   std::span<const Bounds> bounds) {
  WeightedPoints data = pooled(sample);
  NormalKernels kernels{
      Matrix(data.dimension), std::move(data.points), std::move(data.weights), {}};
  const double total = total_weight(sample);
  for (double& weight : kernels.weights) weight /= total;
  for (std::size_t j = 0; j < bandwidth.size(); ++j) kernels.factor(j, j) = bandwidth[j];
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    // A field wraps its own kernels.
    if (!bounds[j].periodic) add_mirror_images(kernels, j, bounds[j]);
  }
  kernels.scales.assign(kernels.weights.size(), 1.0);
  return {bandwidth.size(), {}, {std::move(kernels)}, {bounds.begin(), bounds.end()}};
}

}  // namespace

void sum_gaussian_tails(const Sample& sample, std::span<const double> bandwidth,
                        std::span<const Bounds> bounds, std::span<const double> points,
                        std::span<double> logs) {
  const double least = log_least_tabulated(sample, bandwidth);
  std::vector<std::size_t> places;
  std::vector<double> far;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (!(logs[i] < least)) continue;
    places.push_back(i);
    for (const double x : points.subspan(i * bandwidth.size(), bandwidth.size())) far.push_back(x);
  }
  if (places.empty()) return;
  const Field sum = gaussian_sum(sample, bandwidth, bounds);
  const std::vector<double> exact = Evaluator(sum).log_values(far);
  for (std::size_t k = 0; k < places.size(); ++k) logs[places[k]] = exact[k];
}

}  // namespace lepski::inline field
