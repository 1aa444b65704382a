// The lattice on which one part of a sample is fitted, with the data spread onto it.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "base/fft.hpp"
#include "lepski/lattice.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"
#include "spectrum/observed.hpp"

namespace lepski {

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

/// Nodes [begin, end) of an axis lie inside the limits, which fall midway between nodes.
struct Support {
  std::size_t begin = 0, end = 0;
  bool wall_below = false, wall_above = false;
};

/// Everything on a canvas is a mass for each node, of the density blurred by the cubic B-spline.
/// The blur commutes with the noise and with every filter, so it is undone once, at the end.
struct Canvas {
  Frame frame;
  Lattice lattice;
  std::array<Support, max_lattice_dimension> support{};
  Coordinates cell{1, 1, 1};   ///< The length of each step.
  Observed observed;           ///< Its spectrum is that of `counts`.
  std::vector<double> counts;  ///< Sums to 1. Pooled noise laws can make some negative.

  [[nodiscard]] bool noisy() const { return !observed.transfer.empty(); }
  [[nodiscard]] bool periodic() const;

  /// Reflects whatever lies past a wall back inside.
  void fold(std::vector<double>& masses) const;
};

/// Lays `shape` nodes over the frame, to within the cell that aligning the walls can add.
Canvas blank_canvas(const Frame& frame, const Shape& shape);

/// The same, with the part's rows on it.
Canvas make_canvas(const Sample& part, const Frame& frame, const Shape& shape);

/// The node inside the support that `index` is the mirror image of. An open end mirrors nothing.
std::size_t mirrored(const Support& support, std::size_t index);

}  // namespace lepski
