// The box in which one part of a sample is fitted.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "lepski/lattice.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline grid {

using Limits = std::array<Bounds, max_lattice_dimension>;

/// The box that a part's lattices span, along the data's axes or its principal ones.
struct Frame {
  std::size_t dimension = 1;
  Coordinates centre{};
  Basis axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< Unit vectors, in the data's units.
  Coordinates lower{}, upper{};                   ///< From the centre, padding included.
  Coordinates padding{};
  Coordinates deviation{};   ///< The rows' standard deviation along each axis.
  Coordinates resolution{};  ///< See Rounding.
  Limits limits{};           ///< Finite only inside the box, and then the axes are the data's.

  [[nodiscard]] double extent(std::size_t axis) const { return upper[axis] - lower[axis]; }
};

/// `least_deviation` gives a width to an axis on which the part's rows are all equal.
Frame make_frame(const Sample& part, const Limits& limits, std::span<const double> resolution,
                 std::span<const double> least_deviation);

}  // namespace lepski::inline grid
