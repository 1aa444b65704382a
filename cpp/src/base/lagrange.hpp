// Cubic interpolation through four evenly spaced nodes.
#pragma once

#include <array>

#include "base/simd.hpp"

namespace lepski::inline base {

/// Lagrange's weights of nodes k - 1 to k + 2 at k + x.
LEPSKI_INLINE std::array<double, 4> cubic_weights(double x) {
  const double inner = x * (x - 1.0) * (1.0 / 6);
  const double outer = (x + 1.0) * (x - 2.0) * 0.5;
  return {inner * (2.0 - x), outer * (x - 1.0), -outer * x, inner * (x + 1.0)};
}

}  // namespace lepski::inline base
