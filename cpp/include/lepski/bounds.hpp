// The support of one axis.
#pragma once

#include <limits>

namespace lepski {

/// Where one axis of the density lives.
struct Bounds {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  bool periodic = false;  ///< `lower` and `upper` are the same point.
};

}  // namespace lepski
