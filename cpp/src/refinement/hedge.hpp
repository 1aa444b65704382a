// Moves a start towards the plain kernel estimate, by about as much as the start is itself in
// doubt.
#pragma once

#include <vector>

#include "refinement/canvas.hpp"
#include "refinement/start.hpp"
#include "tuning/refinement.hpp"

namespace lepski {

/// If the two err independently, the best share for the kernel estimate is the start's variance
/// over their squared difference. Both are measured in a window about each node.
std::vector<double> hedged(Start start, const Canvas& canvas, const Coordinates& bandwidth,
                           const tuning::Refinement& constants);

/// Mixes in a few rows' worth of the masses' own blur. A fitted curve can end more sharply than so
/// few rows warrant, and a new row just past its end must not seem impossible.
std::vector<double> widened(std::vector<double> masses, const Canvas& canvas,
                            const Coordinates& bandwidth, const tuning::Refinement& constants);

/// Evens out the jump at the seam of each periodic axis, which mixtures do not wrap across.
void close_seams(std::vector<double>& masses, const Canvas& canvas, const Coordinates& bandwidth);

}  // namespace lepski
