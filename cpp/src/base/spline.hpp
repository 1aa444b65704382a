// The cubic B-spline, which both spreads points onto a lattice and reads values off it.
#pragma once

#include <array>

#include "base/simd.hpp"

namespace lepski::inline base {

/// The weights of nodes k - 1 to k + 2 at index k + fraction.
LEPSKI_INLINE std::array<double, 4> spline_weights(double fraction) {
  const double rest = 1.0 - fraction;
  const double first = rest * rest * rest * (1.0 / 6);
  const double last = fraction * fraction * fraction * (1.0 / 6);
  return {first, 2.0 / 3 - fraction * fraction + 3.0 * last, 2.0 / 3 - rest * rest + 3.0 * first,
          last};
}

/// The spline's variance, in squared cells.
inline constexpr double spline_variance = 1.0 / 3;

}  // namespace lepski::inline base
