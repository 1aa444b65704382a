// The limits of one axis, which may be open or periodic.
#pragma once

#include <algorithm>
#include <cmath>

#include "lepski/bounds.hpp"

namespace lepski::inline base {

/// The part of `bounds` inside `window`; periodic if `bounds` is.
inline Bounds intersection(const Bounds& bounds, const Bounds& window) {
  return {std::max(bounds.lower, window.lower), std::min(bounds.upper, window.upper),
          bounds.periodic};
}

inline bool is_open(const Bounds& bounds) {
  return std::isinf(bounds.lower) && std::isinf(bounds.upper);
}

/// Finite, and within the bounds or on them.
inline bool is_inside(const Bounds& bounds, double x) {
  return std::isfinite(x) && x >= bounds.lower && x <= bounds.upper;
}

/// x moved by whole periods into [lower, upper) if the bounds are periodic and it is finite.
inline double wrapped(double x, const Bounds& bounds) {
  const auto within = [&] { return x >= bounds.lower && x < bounds.upper; };
  if (!bounds.periodic || within() || !std::isfinite(x)) return x;
  const double period = bounds.upper - bounds.lower;
  x -= period * std::floor((x - bounds.lower) / period);
  return within() ? x : bounds.lower;
}

}  // namespace lepski::inline base
