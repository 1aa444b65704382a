#include "field/normal_axis.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/power_integrals.hpp"

namespace lepski::inline field {
namespace {

constexpr EvenMoments normal_moments{1.0, 1.0, 3.0, 15.0, 105.0};
constexpr double log_root_two_pi = 0.9189385332046728;

// A wrapped normal density this wide, in periods, is uniform to 1e-19.
constexpr double uniform_deviation = 1.5;

/// Calls visit(centre) for the centre and, on a periodic axis, for its images that matter.
template <typename Visit>
void for_each_image(const NormalAxis& axis, Visit visit) {
  if (!axis.bounds.periodic) return visit(axis.centre);
  const double period = axis.bounds.upper - axis.bounds.lower;
  const double centre = wrapped(axis.centre, axis.bounds);
  const int images = 1 + static_cast<int>(normal_reach * axis.deviation / period);
  for (int k = -images; k <= images; ++k) visit(centre + k * period);
}

bool is_uniform(const NormalAxis& axis) {
  return axis.bounds.periodic &&
         !(axis.deviation < uniform_deviation * (axis.bounds.upper - axis.bounds.lower));
}

double normal_tail(double z) { return 0.5 * std::erfc(z / std::numbers::sqrt2); }

/// The z with P(N(0, 1) > z) = tail, for tail <= 1/2: Abramowitz and Stegun's 26.2.23, then Halley.
double upper_quantile(double tail) {
  tail = std::max(tail, 1e-300);
  const double t = std::sqrt(-2.0 * std::log(tail));
  const double z = t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                           (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
  const double newton = (normal_tail(z) - tail) * std::exp(0.5 * z * z + log_root_two_pi);
  return z + newton / (1.0 - 0.5 * z * newton);
}

}  // namespace

NormalAxis NormalAxis::of(const NormalKernels& kernels, std::size_t kernel, std::size_t axis,
                          const Bounds& bounds) {
  const double deviation = row_norm(kernels.factor, axis);
  return {kernels.centres[kernel * kernels.factor.size + axis], kernels.scales[kernel] * deviation,
          bounds};
}

double NormalAxis::log_value(double x) const {
  const double period = bounds.upper - bounds.lower;
  if (is_uniform(*this)) return -std::log(period);
  const double nearest =
      (bounds.periodic ? std::remainder(x - centre, period) : x - centre) / deviation;
  double images = 1.0;
  if (bounds.periodic) {
    const double gap = period / deviation;
    for (int turns = 1; turns * gap < 2.0 * std::abs(nearest) + normal_reach; ++turns) {
      const double shift = turns * gap;
      images +=
          std::exp(-shift * (0.5 * shift + nearest)) + std::exp(-shift * (0.5 * shift - nearest));
    }
  }
  return std::log(images / deviation) - 0.5 * nearest * nearest - log_root_two_pi;
}

double NormalAxis::mass(const Bounds& window) const {
  const Bounds range = intersection(bounds, window);
  if (!(range.lower < range.upper)) return 0.0;
  if (is_uniform(*this)) return (range.upper - range.lower) / (bounds.upper - bounds.lower);
  double sum = 0.0;
  for_each_image(*this, [&](double image) {
    sum += normal_mass((range.lower - image) / deviation, (range.upper - image) / deviation);
  });
  return sum;
}

double NormalAxis::moment(int power, double about) const {
  if (is_uniform(*this)) {
    return integral(bounds.lower - about, bounds.upper - about,
                    [&](double x) { return raised(x, power); }) /
           (bounds.upper - bounds.lower);
  }
  double sum = 0.0;
  for_each_image(*this, [&](double image) {
    const double from = std::max((bounds.lower - image) / deviation, -normal_reach);
    const double to = std::min((bounds.upper - image) / deviation, normal_reach);
    if (from == -normal_reach && to == normal_reach) {
      sum += shifted_moment(normal_moments, power, image - about, deviation);
    } else if (from < to) {
      // The closed form cancels badly for a kernel much wider than its bounds.
      const int panels = 1 + static_cast<int>(to - from);
      const double width = (to - from) / panels;
      for (int k = 0; k < panels; ++k) {
        sum += integral(from + k * width, from + (k + 1) * width, [&](double z) {
          return std::exp(-0.5 * z * z - log_root_two_pi) *
                 raised(image - about + deviation * z, power);
        });
      }
    }
  });
  return sum;
}

double normal_height(double z) {
  return std::exp(-0.5 * z * z) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

double normal_mass(double lower, double upper) {
  if (lower > -upper) return normal_tail(lower) - (std::isinf(upper) ? 0.0 : normal_tail(upper));
  return normal_tail(-upper) - (std::isinf(lower) ? 0.0 : normal_tail(-lower));
}

double normal_quantile(double probability, double lower, double upper) {
  if (lower > -upper) return -normal_quantile(1.0 - probability, -upper, -lower);
  const double below = normal_tail(-lower);
  const double target = below + probability * (normal_tail(-upper) - below);
  const double z = target < 0.5 ? -upper_quantile(target) : upper_quantile(1.0 - target);
  return std::min(std::max(z, lower), upper);
}

}  // namespace lepski::inline field
