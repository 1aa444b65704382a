#include "select/smoothness.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <sstream>
#include <stdexcept>

namespace lepski::inline select {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The mu for which |D| falls as |t|^-mu along `axis`; infinite if it falls faster than any power.
double noise_decay(const Noise& noise, std::size_t axis, std::size_t dimension) {
  // Where the transform may vanish it is inverted with a ridge, which keeps 1 / D bounded.
  if (noise.none() || noise.may_vanish()) return 0.0;
  const double width = noise.width(dimension)[axis];
  if (width == 0.0) return 0.0;
  std::vector<double> frequencies(2 * dimension);
  frequencies[axis] = 1e4 / width;
  frequencies[dimension + axis] = 2e4 / width;
  const auto transform = noise.transform(frequencies, dimension);
  if (std::abs(transform[1]) < 1e-200) return infinity;
  const double slope = std::log2(std::abs(transform[0]) / std::abs(transform[1]));
  return noise.alpha < 1.0 ? 0.0 : std::max(0.0, std::round(100.0 * slope) / 100.0);
}

}  // namespace

void require_smooth_kernel(const Kernel& kernel, const Sample& sample, std::span<const int> order) {
  const double decay = kernel.decay();
  if (std::isinf(decay)) return;
  for (std::size_t axis = 0; axis < sample.dimension(); ++axis) {
    // Groups are pooled, so the least noisy one carries the high frequencies.
    double lost = infinity;
    for (const Group& group : sample.groups) {
      lost = std::min(lost, noise_decay(group.noise, axis, sample.dimension()));
    }
    const int times = order.empty() ? 0 : order[axis];
    if (decay > lost + times + 1.0) continue;
    std::ostringstream message;
    message << "kernel: " << kernel.name() << " is too rough. Its transform falls as |t|^-"
            << decay;
    if (std::isinf(lost)) {
      message << ", but the noise's falls faster than any power";
    } else {
      message << ", and must fall faster than |t|^-" << lost + times + 1.0;
      if (lost > 0.0) message << " to undo noise whose transform falls as |t|^-" << lost;
      if (times > 0) message << " for a derivative of order " << times;
    }
    message << ". Use the default kernel, or a smoother one.";
    throw std::invalid_argument(message.str());
  }
}

double gaussian_equivalent(const Kernel& kernel) {
  return std::sqrt(2 * std::numbers::ln2) / kernel.half_frequency();
}

}  // namespace lepski::inline select
