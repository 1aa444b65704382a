// The start of the default fit: an average of small mixtures, which the pairwise comparisons then
// accept or correct.
#pragma once

#include <vector>

#include "refinement/canvas.hpp"
#include "refinement/normal_mixture.hpp"
#include "tuning/refinement.hpp"

namespace lepski {

/// Masses on a one-dimensional canvas, from mixtures of Pearson curves.
std::vector<double> line_start(const Canvas& canvas, const tuning::Refinement& constants);

/// Normal components in the frame's coordinates, with the canvas's blur taken out.
NormalMixture space_start(const Sample& part, const Canvas& canvas,
                          const tuning::Refinement& constants);

/// The masses of such components on a canvas of the same frame.
std::vector<double> rendered(const NormalMixture& mixture, const Canvas& canvas);

}  // namespace lepski
