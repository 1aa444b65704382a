// Chooses the lattices of one part, from the global rule's bandwidth.
#pragma once

#include <optional>

#include "grid/binned_grid.hpp"
#include "lepski/selection.hpp"

namespace lepski::inline automatic {

struct Layout {
  Selection selection;  ///< Of Lepski's global L2 rule on the rows themselves.
  Coordinates bandwidth{1, 1, 1};
  Shape fine{};    ///< For the estimate.
  Shape coarse{};  ///< For fitting clusters.
  /// The axis, if any, on which the rows have much detail that even the largest lattice misses.
  std::optional<std::size_t> unresolved;
};

/// `most_nodes` bounds each lattice.
Layout lay_out(const Sample& part, const Frame& frame, double most_nodes);

}  // namespace lepski::inline automatic
