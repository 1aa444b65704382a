// The cells into which one column is cut, so that one lattice serves any scale, tail or gap.
#pragma once

#include <cstddef>
#include <vector>

#include "inference/noise_profile.hpp"
#include "law/law.hpp"

namespace lepski::inline inference {

/// A monotone map from a column's values to a position in cells: node k is at position k, and is
/// the centre of the cell from `edges[k]` to `edges[k + 1]`.
///
/// An exact column has cells of width 1 / sqrt(f(x)), over which a density is about equally smooth
/// in its peaks and its tails. A noisy column's cells are equal in units of the noise there, which
/// is the variance-stabilising scale, except in gaps and tails that are far wider than the noise.
class CellAxis {
 public:
  /// `law` has one dimension.
  CellAxis(const FittedLaw& law, const NoiseProfile& noise, std::size_t dimension);

  std::vector<double> edges;
  double unit = 0.0;        ///< The width of a cell, where the noise is concerned.
  bool equal_cells = true;  ///< If so, positions run on past the ends, to wrap around the lattice.
  bool stabilised = false;  ///< If so, the noise has a unit of its own at each value.
  /// The cells at each end that an exact column keeps empty, to part the ends of the lattice.
  std::size_t margin = 0;
  Bounds bounds;
  std::vector<double> levels;  ///< Of an exact, discrete column, along which nothing is smoothed.
  /// The cells from `first` to before `last` lie within the margins and the bounds.
  std::size_t first = 0, last = 0;

  [[nodiscard]] std::size_t size() const { return edges.size() - 1; }
  [[nodiscard]] double position(double x) const;

  /// The cell between `first` and `last` of which cell k is the mirror image, or k itself.
  [[nodiscard]] std::size_t mirrored(std::size_t k) const;
  [[nodiscard]] double width(std::size_t k) const;

  /// The cell that holds x, or the nearest one within the margins.
  [[nodiscard]] std::size_t cell_of(double x) const;

  /// The share of each cell that lies in one side of a box.
  [[nodiscard]] std::vector<double> shares_in(const Bounds& side) const;
};

}  // namespace lepski::inline inference
