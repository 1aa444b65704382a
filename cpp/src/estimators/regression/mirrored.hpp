// Values on a grid, continued by reflection so that filters meet no jump at the edges.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/fft.hpp"
#include "lepski/kernel.hpp"

namespace lepski::inline regression {

class Mirrored {
 public:
  Mirrored(std::span<const double> values, std::span<const std::size_t> shape);

  /// One period, in unit cells: twice the grid on each axis.
  [[nodiscard]] const Lattice& lattice() const { return lattice_; }
  [[nodiscard]] const Spectrum& spectrum() const { return spectrum_; }

  /// The kernel estimate at each cell of the grid.
  [[nodiscard]] std::vector<double> smoothed(const Kernel& kernel,
                                             std::span<const double> bandwidth) const;

  /// Along one axis, the factor that the estimate's standard deviation has at each cell under unit
  /// noise. It rises at the edges, where a value meets its own reflection.
  [[nodiscard]] std::vector<double> deviation(const Kernel& kernel, std::size_t axis,
                                              double bandwidth) const;

 private:
  Shape shape_{1, 1, 1};
  Lattice lattice_;
  Spectrum spectrum_;
};

}  // namespace lepski::inline regression
