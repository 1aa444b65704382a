// Spikes and clusters that were too light for the probe to see, and show only once rows are binned.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/lattice.hpp"
#include "lepski/weighted_points.hpp"
#include "summary/axis_cells.hpp"
#include "summary/cell_sums.hpp"

namespace lepski::inline summary {

/// On each axis, the stretches that need finer cells.
using Peaks = std::array<std::vector<Interval>, max_lattice_dimension>;

/// The cells that are much denser than all those two steps away, so that what they hold is narrower
/// than they are. `cells` ascend by key, and `squared_weights` has an entry for each.
Peaks hidden_peaks(std::span<const CellSums::Cell> cells, std::span<const double> squared_weights,
                   std::span<const AxisCells> axes);

/// Drops the peaks where the points of `data` are mostly as wide as the peak. Finer cells would
/// show only the cells that those points came from.
void drop_blurred(std::vector<Interval>& peaks, const WeightedPoints& data, std::size_t axis);

}  // namespace lepski::inline summary
