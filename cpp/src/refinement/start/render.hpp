// Draws fitted clusters on a canvas.
#pragma once

#include <vector>

#include "refinement/canvas.hpp"
#include "refinement/start/normal_mixture.hpp"
#include "refinement/start/warped.hpp"

namespace lepski {

/// The sum of these, in standard deviations from the frame's centre.
struct Clusters {
  NormalMixture normal;
  WarpedMixture warped;
};

/// The clusters are widened by the canvas's blur, and by the variance that their data had lost.
std::vector<double> rendered(const Clusters& clusters, const Coordinates& lost_variance,
                             const Canvas& canvas);

}  // namespace lepski
