// The lattice on which one part of a sample is fitted, with the data spread onto it.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "base/fft.hpp"
#include "grid/frame.hpp"
#include "grid/observed.hpp"
#include "lepski/lattice.hpp"

namespace lepski::inline grid {

/// Nodes [begin, end) of an axis lie inside the limits, which fall midway between nodes.
struct Support {
  std::size_t begin = 0, end = 0;
  bool boundary_below = false, boundary_above = false;
};

/// Arrays on it hold a mass for each node, of f * B, where B is the cubic B-spline that spread the
/// rows. Convolution with B commutes with the noise and with every filter, so `sharpened` undoes it
/// once, at the end. Unlike a LatticeLayout it keeps nodes past a boundary, where noise carries
/// rows.
struct BinnedGrid {
  Frame frame;
  Lattice lattice;
  std::array<Support, max_lattice_dimension> support{};
  Coordinates cell{1, 1, 1};   ///< The length of each step.
  Observed observed;           ///< Its spectrum is that of `counts`.
  std::vector<double> counts;  ///< Sums to 1. Pooled noise laws can make some negative.

  [[nodiscard]] bool noisy() const { return !observed.transfer.empty(); }
  [[nodiscard]] bool periodic() const;

  /// Below this the kernel would show the cells, or the rounding.
  [[nodiscard]] double least_bandwidth(std::size_t axis) const;

  /// Reflects whatever lies past a boundary back inside.
  void fold(std::vector<double>& masses) const;
};

/// Lays `shape` nodes over the frame, to within the cell that aligning the boundaries can add.
BinnedGrid empty_grid(const Frame& frame, const Shape& shape);

/// The same, with the part's rows on it.
BinnedGrid bin_on_grid(const Sample& part, const Frame& frame, const Shape& shape);

/// The node inside the support that `index` is the mirror image of. An open end mirrors nothing.
std::size_t mirrored(const Support& support, std::size_t index);

/// Scales the masses to sum to 1.
void normalise_masses(std::vector<double>& masses);

}  // namespace lepski::inline grid
