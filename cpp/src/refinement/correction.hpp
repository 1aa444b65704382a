// Corrects a start with whatever the pairwise comparisons find that it misses.
#pragma once

#include <vector>

#include "base/separable.hpp"
#include "refinement/canvas.hpp"
#include "tuning/refinement.hpp"

namespace lepski {

/// The estimates start + K_h * (data - start) are compared over a ladder of bandwidths around
/// `bandwidth`. The differences of neighbours on the ladder are then added to the start, each
/// shrunk at each place by its energy against its majorant. `caution` scales the majorants.
std::vector<double> corrected(std::vector<double> start, const Sample& part, const Canvas& canvas,
                              const Coordinates& bandwidth, double caution,
                              const tuning::Refinement& constants);

/// mass + change, bent near zero so that it stays positive.
double changed_positively(double mass, double change, double knee);

/// The transform of a normal law with these deviations, in the data's units along each axis.
AxisFactors normal_filter(const Lattice& lattice, const Coordinates& deviations);

/// The length of one step of a lattice.
double cell_length(const Lattice& lattice, std::size_t axis);

}  // namespace lepski
