// One-dimensional functions, known by their transforms, as splines that are quick to read.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/fft.hpp"
#include "lepski/kernel.hpp"

namespace lepski::inline field {

/// Cubic B-splines on one grid, and zero off it. Because the grid is shared, interpolation is the
/// same linear map for all of them, so its errors cancel wherever the functions themselves do.
struct AxisTables {
  double origin = 0.0;
  double step = 1.0;
  std::vector<std::vector<double>> coefficients;

  [[nodiscard]] double end() const {
    return origin + step * static_cast<double>(coefficients.front().size() - 1);
  }
};

/// Several multipliers, each at every one of the non-negative frequencies.
using Multipliers = std::function<std::vector<Spectrum>(std::span<const double>)>;

/// The functions whose transforms are F[K](t bandwidth) F[K](t narrower) times each multiplier, to
/// about 1e-7 of their peaks for a smooth kernel. `spread` is how far the multipliers may move
/// mass; the tables grow if it proves too small. They end where they fall below `tails` times
/// their peaks.
AxisTables tabulate(const Kernel& kernel, double bandwidth, double narrower, double spread,
                    double tails, const Multipliers& multipliers);

}  // namespace lepski::inline field
