// Draws fitted clusters on a binned grid.
#pragma once

#include <vector>

#include "base/separable.hpp"
#include "estimators/automatic/start/warped.hpp"
#include "grid/binned_grid.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline automatic {

/// The sum of these, in standard deviations from the frame's centre.
struct Clusters {
  NormalMixture normal;
  WarpedMixture warped;
};

/// The nodes of each axis in the same coordinates, ascending, and the widths of their cells.
struct NodeGrid {
  AxisFactors places, widths;

  explicit NodeGrid(const BinnedGrid& grid);
};

/// The clusters are widened by the binned grid's blur, and by the variance that their data had
/// lost.
std::vector<double> rendered(const Clusters& clusters, const Coordinates& lost_variance,
                             const NodeGrid& nodes, const BinnedGrid& grid);

}  // namespace lepski::inline automatic
