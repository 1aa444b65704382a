#include "estimators/direct/bounded_blobs.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "estimators/direct/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline direct {
namespace {

// A mirror image that returns less than this is not worth a kernel; rescaling stands in for it.
constexpr double least_returned = 0.01;

double mass_inside(double centre, double width, const Bounds& bounds) {
  const double scale = 1 / (std::numbers::sqrt2 * width);
  return (std::erf((bounds.upper - centre) * scale) - std::erf((bounds.lower - centre) * scale)) /
         2;
}

// Appends one kernel and its mirror images.
void add_reflected(NormalKernels& to, std::vector<double> centre, double weight, double scale,
                   std::span<const Bounds> bounds) {
  std::vector<std::pair<std::size_t, double>> images;
  double inside = 1.0;
  double copies = 1.0;
  for (std::size_t j = 0; j < centre.size(); ++j) {
    if (bounds[j].periodic) continue;
    // Noise can leave a centre outside, where the kernel might have no mass left to rescale.
    centre[j] = std::clamp(centre[j], bounds[j].lower, bounds[j].upper);
    const double width = scale * to.factor(j, j);
    const double own = mass_inside(centre[j], width, bounds[j]);
    inside *= own;
    for (const double limit : {bounds[j].lower, bounds[j].upper}) {
      if (!std::isfinite(limit)) continue;
      const double returned = mass_inside(2 * limit - centre[j], width, bounds[j]) / own;
      if (returned < least_returned) continue;
      images.emplace_back(j, 2 * limit - centre[j]);
      copies += returned;
    }
  }
  images.emplace_back(0, centre[0]);
  for (const auto& [axis, position] : images) {
    to.centres.insert(to.centres.end(), centre.begin(), centre.end());
    to.centres[to.centres.size() - centre.size() + axis] = position;
    to.weights.push_back(weight / (inside * copies));
    to.scales.push_back(scale);
  }
}

}  // namespace

Field gaussian_kernels(WeightedPoints data, std::span<const double> widths) {
  const double total = total_weight(data);
  Field field;
  field.dimension = data.dimension;
  NormalKernels& kernels = field.kernels.emplace_back(
      NormalKernels{Matrix(data.dimension), std::move(data.points), std::move(data.weights), {}});
  for (std::size_t j = 0; j < widths.size(); ++j) kernels.factor(j, j) = widths[j];
  for (double& weight : kernels.weights) weight /= total;
  kernels.scales.assign(kernels.weights.size(), 1.0);
  return field;
}

std::vector<Bounds> active_bounds(const Sample& sample, std::vector<Bounds> bounds) {
  if (bounds.empty() || std::ranges::any_of(bounds, &Bounds::periodic)) return bounds;
  const Matrix covariance = moments(pooled(sample)).covariance;
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    const Range range = range_of(sample, j);
    const double gap = tuning::inactive_bound_gap * std::sqrt(covariance(j, j));
    if (bounds[j].lower < range.lower - gap) bounds[j].lower = Bounds{}.lower;
    if (bounds[j].upper > range.upper + gap) bounds[j].upper = Bounds{}.upper;
  }
  if (std::ranges::all_of(bounds, is_open)) bounds.clear();
  return bounds;
}

Field within_bounds(Field field, std::span<const Bounds> bounds) {
  if (bounds.empty()) return field;
  field.bounds.assign(bounds.begin(), bounds.end());
  for (NormalKernels& kernels : field.kernels) {
    NormalKernels kept{kernels.factor, {}, {}, {}};
    for (std::size_t i = 0; i < kernels.weights.size(); ++i) {
      check_interrupt();
      const auto centre = std::span(kernels.centres).subspan(i * field.dimension, field.dimension);
      add_reflected(kept, {centre.begin(), centre.end()}, kernels.weights[i], kernels.scales[i],
                    bounds);
    }
    kernels = std::move(kept);
  }
  return field;
}

}  // namespace lepski::inline direct
