// Draws fitted clusters on a canvas.
#pragma once

#include <vector>

#include "base/separable.hpp"
#include "refinement/canvas.hpp"
#include "refinement/start/normal_mixture.hpp"
#include "refinement/start/warped.hpp"

namespace lepski {

/// The sum of these, in standard deviations from the frame's centre.
struct Clusters {
  NormalMixture normal;
  WarpedMixture warped;
};

/// The nodes of each axis in the same coordinates, ascending, and the widths of their cells.
struct NodeGrid {
  AxisFactors places, widths;

  explicit NodeGrid(const Canvas& canvas);
};

/// The clusters are widened by the canvas's blur, and by the variance that their data had lost.
std::vector<double> rendered(const Clusters& clusters, const Coordinates& lost_variance,
                             const NodeGrid& nodes, const Canvas& canvas);

}  // namespace lepski
