// The pass that adds each row's weight and first moments to its cell.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lepski/rows.hpp"
#include "lepski/weighted_points.hpp"
#include "summary/axis_cells.hpp"
#include "summary/cell_sums.hpp"
#include "summary/hidden_peaks.hpp"
#include "summary/probe.hpp"
#include "summary/source.hpp"

namespace lepski::inline summary {

/// A product of the axes' cells, in sheared coordinates.
struct Grid {
  std::vector<AxisCells> axes;
  Shear shear;
};

struct Binned {
  WeightedPoints
      centroids;  ///< Without a range or a row count. Extents are in the grid's coordinates.
  Peaks peaks;    ///< That the cells were too coarse for.
};

/// Bins one source into one grid, a part at a time.
class Binning {
 public:
  /// Gives up once more than `most_occupied` cells are.
  Binning(const Source& source, const Grid& grid, std::size_t most_occupied);

  /// Bins a part of the source. Returns its rows that have weight and no cell, ascending.
  std::vector<std::size_t> add(const Source& part);

  [[nodiscard]] bool gave_up() const;

  /// Nothing if it gave up. A cell that holds only one value of the probe gets that value exactly.
  std::optional<Binned> finish(const Probe& probe);

 private:
  const Source& source_;
  const Grid& grid_;
  std::size_t most_occupied_;
  double cells_ = 1.0;
  std::size_t width_;
  bool hashed_;
  std::vector<std::optional<CellSums>> sums_;  ///< One for each thread.
};

}  // namespace lepski::inline summary
