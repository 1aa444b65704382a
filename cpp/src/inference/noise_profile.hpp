// How the width of one column's noise changes along the column.
#pragma once

#include <cstddef>
#include <vector>

#include "lepski/sample.hpp"

namespace lepski::inline inference {

class NoiseProfile {
 public:
  /// If the groups share `one_law`, their noise is taken to be the same at every value.
  NoiseProfile(const Sample& sample, std::size_t axis, bool one_law);

  /// The width that the noise of nine rows in ten does not exceed.
  [[nodiscard]] double width() const { return width_; }

  /// False also where no tail outgrows that width, and where the noise changes too much within its
  /// own width for any scale to even it out.
  [[nodiscard]] bool varies() const { return !knots_.empty(); }

  /// The noise about a value, over that width.
  [[nodiscard]] double stretch(double value) const;

 private:
  struct Knot {
    double value, width;
  };

  double width_ = 0.0;
  std::vector<Knot> knots_;  ///< Ascending, and relative to `width_`. Empty if all are alike.
};

}  // namespace lepski::inline inference
