#include "field/spline_axis.hpp"

#include <algorithm>
#include <cmath>

#include "base/bounds.hpp"
#include "base/power_integrals.hpp"
#include "base/spline.hpp"

namespace lepski::inline field {
namespace {

constexpr EvenMoments spline_moments{1.0, 1.0 / 3, 3.0 / 10, 17.0 / 42, 31.0 / 45};

/// The integral of B(v) (shift + scale v)^power from `lower` to `upper`.
double spline_integral(double lower, double upper, int power, double shift, double scale) {
  if (lower <= -2.0 && upper >= 2.0) return shifted_moment(spline_moments, power, shift, scale);
  double sum = 0.0;
  for (std::size_t piece = 0; piece < 4; ++piece) {
    const double start = static_cast<double>(piece) - 2.0;
    const double from = std::max(lower, start);
    const double to = std::min(upper, start + 1.0);
    if (from >= to) continue;
    sum += integral(from, to, [&](double v) {
      return spline_weights(v - start)[3 - piece] * raised(shift + scale * v, power);
    });
  }
  return sum;
}

}  // namespace

Taps taps_at(double index, std::size_t length, bool periodic) {
  const auto count = static_cast<std::ptrdiff_t>(length);
  const auto end = static_cast<double>(length);
  if (periodic) index -= end * std::floor(index / end);
  Taps taps;
  if (!(index > -2.0 && index < end + 1.0)) return taps;
  const double cell = std::floor(index);
  taps.weights = spline_weights(index - cell);
  for (std::size_t k = 0; k < 4; ++k) {
    std::ptrdiff_t node = static_cast<std::ptrdiff_t>(cell) - 1 + static_cast<std::ptrdiff_t>(k);
    if (node < 0 || node >= count) {
      node = periodic ? (node + count) % count : std::clamp<std::ptrdiff_t>(node, 0, count - 1);
      if (!periodic) taps.weights[k] = 0.0;
    }
    taps.nodes[k] = static_cast<std::size_t>(node);
  }
  return taps;
}

SplineAxis::SplineAxis(const Patch& patch, std::size_t axis, const Bounds& bounds)
    : origin(patch.lattice.origin[axis]),
      step(patch.lattice.steps[axis][axis]),
      length(patch.lattice.shape[axis]),
      limits(intersection(patch.limits[axis], bounds)) {}

Taps SplineAxis::taps(double x) const {
  if (!(x >= limits.lower && x <= limits.upper)) return {};
  return taps_at((x - origin) / step, length, limits.periodic);
}

std::vector<double> SplineAxis::integrals(const Bounds& window, int power, double centre,
                                          double unit) const {
  std::vector<double> result(length);
  const Bounds range = intersection(limits, window);
  if (!(range.lower < range.upper)) return result;
  const auto [from, to] =
      std::minmax({(range.lower - origin) / step, (range.upper - origin) / step});
  const auto end = static_cast<double>(length);
  const double first =
      limits.periodic ? std::floor(from) - 1.0 : std::max(std::floor(from) - 1, 0.0);
  const double last =
      std::min(std::ceil(to) + 1.0, limits.periodic ? first + end + 5.0 : end - 1.0);
  if (!(first <= last && std::abs(first) < 1e15)) return result;
  auto node = static_cast<std::size_t>(first - end * std::floor(first / end));
  const double start = (origin - centre) / unit;
  const double stride = step / unit;
  for (auto k = static_cast<std::ptrdiff_t>(first); k <= static_cast<std::ptrdiff_t>(last); ++k) {
    const auto index = static_cast<double>(k);
    result[node] += std::abs(step) * spline_integral(from - index, to - index, power,
                                                     start + index * stride, stride);
    node = node + 1 == length ? 0 : node + 1;
  }
  return result;
}

std::vector<double> contracted(std::span<const double> values, const Shape& shape, std::size_t axis,
                               std::span<const double> weights) {
  const AxisView view(shape, axis);
  std::vector<double> result(view.outer * view.inner);
  for (std::size_t outer = 0; outer < view.outer; ++outer) {
    double* target = result.data() + outer * view.inner;
    for (std::size_t k = 0; k < view.length; ++k) {
      const double weight = weights[k];
      if (weight == 0.0) continue;
      const double* source = values.data() + (outer * view.length + k) * view.inner;
#pragma omp simd
      for (std::size_t i = 0; i < view.inner; ++i) target[i] += weight * source[i];
    }
  }
  return result;
}

double contracted(const Patch& patch, const AxisFactors& factors) {
  Shape shape = patch.lattice.shape;
  std::vector<double> rest = contracted(patch.coefficients, shape, 0, factors[0]);
  for (std::size_t axis = 1; axis < patch.lattice.dimension; ++axis) {
    shape[axis - 1] = 1;
    rest = contracted(rest, shape, axis, factors[axis]);
  }
  return rest.front();
}

}  // namespace lepski::inline field
