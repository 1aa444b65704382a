// The bandwidths below which a kernel would show the cells of a large sample's summary. Cells widen
// away from a sharp peak, and pairwise comparisons would take their centroids for structure. Every
// floor is zero for a sample that is kept row for row.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/sample.hpp"
#include "rules/target.hpp"

namespace lepski {

struct Grain {
  Coordinates overall{};  ///< The smallest bandwidth that hides every comb that matters in L2.
  Coordinates lowest{};   ///< The smallest that is safe somewhere.
};

Grain grain_of(const Sample& sample, const Target& target);

/// The smallest safe bandwidth at each of some evenly spaced positions on one axis.
std::vector<double> local_floors(const Sample& sample, const Target& target, std::size_t axis,
                                 std::span<const double> positions);

}  // namespace lepski
