// A binned grid's data as the few thousand points that a mixture is fitted to.
#pragma once

#include "grid/binned_grid.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline automatic {

/// A binned grid's nodes in the frame's coordinates, which are standard deviations from its centre.
struct NodeCoordinates {
  Coordinates first{}, step{1, 1, 1};

  explicit NodeCoordinates(const BinnedGrid& grid);
  [[nodiscard]] double at(std::size_t axis, double index) const {
    return first[axis] + step[axis] * index;
  }
  [[nodiscard]] double cell_volume() const { return step[0] * step[1] * step[2]; }
};

struct CoarseData {
  MixtureData data;
  Coordinates lost_variance{};  ///< On each axis, by averaging the rows in a cell.
};

/// Clean rows become the centroids of the binned grid's cells. Noisy rows become its nodes, with
/// the rows that each mixture expects there.
CoarseData coarse_data(const Sample& part, const BinnedGrid& grid);

}  // namespace lepski::inline automatic
