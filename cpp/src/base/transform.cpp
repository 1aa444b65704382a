#include "lepski/transform.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace lepski {
namespace {

/// How many of the ascending `entries` are at most `x`, by a search without branches.
std::size_t count_up_to(const std::vector<double>& entries, double x) {
  std::size_t first = 0;
  for (std::size_t length = entries.size(); length > 1; length -= length / 2) {
    first += entries[first + length / 2 - 1] <= x ? length / 2 : 0;
  }
  return first + (entries[first] <= x ? 1 : 0);
}

}  // namespace

// With t the share of the way between two knots, s their secant and d their slopes,
// z = z_0 + (z_1 - z_0) (s t^2 + d_0 t (1 - t)) / (s + (d_0 + d_1 - 2 s) t (1 - t)).
Transform::Image Transform::operator()(double x) const {
  if (is_identity()) return {x, 1.0};
  const std::size_t after = count_up_to(knots, x);
  if (after == 0 || after == knots.size()) {
    const std::size_t end = after == 0 ? 0 : after - 1;
    return {values[end] + slopes[end] * (x - knots[end]), slopes[end]};
  }
  const std::size_t k = after - 1;
  const double rise = values[after] - values[k];
  if (rise == 0.0) return {values[k], 0.0};
  const double per_width = 1.0 / (knots[after] - knots[k]);
  const double per_secant = 1.0 / (rise * per_width);
  const double first = slopes[k] * per_secant;
  const double second = slopes[after] * per_secant;
  const double t = (x - knots[k]) * per_width;
  const double rest = (knots[after] - x) * per_width;
  const double per_divisor = 1.0 / (t * t + (first + second) * t * rest + rest * rest);
  return {values[k] + rise * t * (t + first * rest) * per_divisor,
          rise * per_width * (second * t * t + 2.0 * t * rest + first * rest * rest) * per_divisor *
              per_divisor};
}

Bounds Transform::interval(double x) const {
  const double upper = (*this)(x).value;
  const auto first = std::ranges::lower_bound(knots, x);
  const bool on_knot = first != knots.end() && *first == x;
  return {on_knot ? values[static_cast<std::size_t>(first - knots.begin())] : upper, upper};
}

double Transform::inverse(double z) const {
  if (is_identity()) return z;
  const std::size_t after = count_up_to(values, z);
  if (after == 0 || after == values.size()) {
    const std::size_t end = after == 0 ? 0 : after - 1;
    return knots[end] + (z - values[end]) / slopes[end];
  }
  const std::size_t k = after - 1;
  const double width = knots[after] - knots[k];
  if (width == 0.0) return knots[k];
  // The odds r = t / (1 - t) solve (1 - y) r^2 + (d_0 (1 - y) - d_1 y) r / s - y = 0, where y is
  // the share of the rise.
  const double rise = values[after] - values[k];
  const double y = (z - values[k]) / rise;
  const double half = 0.5 * (slopes[k] * (1.0 - y) - slopes[after] * y) * width / rise;
  const double root = std::hypot(half, std::sqrt(y * (1.0 - y)));
  const double t = half >= 0.0 ? y / (y + half + root) : (root - half) / (1.0 - y + root - half);
  return std::min(knots[k] + width * t, knots[after]);
}

}  // namespace lepski
