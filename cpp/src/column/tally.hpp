// The distinct values of a column, and the stretch of the line that each stands for.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/weighted_points.hpp"

namespace lepski::inline column {

/// The rows that hold one value, or that a summary merged into one cell.
struct Tie {
  double value = 0.0;
  double rows = 0.0;  ///< Kish's effective number.
  double weight = 0.0, squared_weight = 0.0;
  double lower = 0.0, upper = 0.0;  ///< Its cell.
  /// The value was rounded, so its rows are separate draws from its cell. Otherwise they are copies
  /// of one draw.
  bool rounded = false;

  [[nodiscard]] double width() const { return upper - lower; }

  /// Takes this share of the rows out of the tie.
  Tie split_off(double share);
};

/// Ascending. Values that differ only by floating-point residue are one.
std::vector<Tie> ties_of(const WeightedPoints& column);

/// Sets the cells of values that lie on a grid of this `step`, and adds the empty cells beside
/// them.
void lay_on_grid(std::vector<Tie>& ties, double step);

/// Sets the cells of values on no one grid. They were rounded where their gaps change slowly, as
/// they do after a logarithm.
void lay_by_gaps(std::span<Tie> ties);

/// Whether cell `index` ends where the next begins, and is about as wide.
bool adjoins_next(std::span<const Tie> ties, std::size_t index);

}  // namespace lepski::inline column
