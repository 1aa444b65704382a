// Chooses the lattices of one part, from the global rule's bandwidth.
#pragma once

#include "lepski/selection.hpp"
#include "refinement/canvas.hpp"

namespace lepski {

struct Layout {
  Selection selection;  ///< Of Lepski's global L2 rule on the rows themselves.
  Coordinates bandwidth{1, 1, 1};
  Shape fine{};    ///< For the estimate.
  Shape coarse{};  ///< For fitting clusters.
};

/// `most_nodes` bounds each lattice.
Layout lay_out(const Sample& part, const Frame& frame, double most_nodes);

}  // namespace lepski
