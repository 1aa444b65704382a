// The start of the default fit: an average of small mixtures, which the pairwise comparisons then
// accept or correct.
#pragma once

#include <vector>

#include "refinement/canvas.hpp"
#include "refinement/normal_mixture.hpp"
#include "refinement/warped.hpp"
#include "tuning/refinement.hpp"

namespace lepski {

struct Start {
  std::vector<double> masses;
  double parameters = 0.0;  ///< The mean number in the mixtures.
};

/// On a one-dimensional canvas, from mixtures of Pearson curves.
Start line_start(const Sample& part, const Canvas& canvas, const tuning::Refinement& constants);

/// The sum of these clusters, in standard deviations from the frame's centre.
struct SpaceStart {
  NormalMixture normal;
  WarpedMixture warped;
  double parameters = 0.0;
  Coordinates lost_variance{};  ///< On each axis, by the data that they were fitted to.
};

SpaceStart space_start(const Sample& part, const Canvas& canvas,
                       const tuning::Refinement& constants);

/// The masses of such a start on a canvas of the same frame.
Start rendered(const SpaceStart& start, const Canvas& canvas);

}  // namespace lepski
