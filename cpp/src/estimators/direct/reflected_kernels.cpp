#include "estimators/direct/reflected_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "base/threads.hpp"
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
void add_reflected(NormalKernels& to, std::vector<double> centre, double weight,
                   std::span<const Bounds> bounds) {
  std::vector<std::pair<std::size_t, double>> images;
  double inside = 1.0;
  double copies = 1.0;
  for (std::size_t j = 0; j < centre.size(); ++j) {
    if (bounds[j].periodic) continue;
    // Noise can leave a centre outside, where the kernel might have no mass left to rescale.
    centre[j] = std::clamp(centre[j], bounds[j].lower, bounds[j].upper);
    const double width = to.factor(j, j);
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
    to.scales.push_back(1.0);
  }
}

}  // namespace

Field gaussian_kernels(WeightedPoints data, std::span<const double> widths,
                       std::span<const Bounds> bounds) {
  const double total = total_weight(data);
  for (double& weight : data.weights) weight /= total;
  NormalKernels kernels{Matrix(data.dimension), {}, {}, {}};
  for (std::size_t j = 0; j < widths.size(); ++j) kernels.factor(j, j) = widths[j];
  if (bounds.empty()) {
    kernels.scales.assign(data.size(), 1.0);
    kernels.centres = std::move(data.points);
    kernels.weights = std::move(data.weights);
  } else {
    for (std::size_t i = 0; i < data.size(); ++i) {
      check_interrupt();
      add_reflected(kernels, {data.point(i).begin(), data.point(i).end()}, data.weights[i], bounds);
    }
  }
  Field field{data.dimension, {}, {}, {bounds.begin(), bounds.end()}};
  field.kernels.push_back(std::move(kernels));
  return field;
}

}  // namespace lepski::inline direct
