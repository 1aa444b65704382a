// The Lepski-Willer rule at every node of one lattice, for a given set of candidates.
// select/sweep.hpp has the criterion, and PointwiseConstants the majorant.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "estimators/rules/search.hpp"
#include "lepski/field.hpp"
#include "lepski/selection.hpp"

namespace lepski::inline rules {

struct LocalChoice {
  Patch patch;                        ///< Takes the chosen estimate's value at each node.
  std::vector<double> values;         ///< Those values.
  std::vector<std::uint32_t> chosen;  ///< The candidate at each node.
  Selection at_peak;                  ///< The table where the estimate is largest.
};

/// The lattice that resolves every candidate, and reaches `reach_share` of the coarsest kernel's
/// reach past the rows.
LatticeLayout local_layout(const Sample& rows, const Target& target, const Candidates& candidates,
                           double reach_share);

/// Each estimate and its variance is kept as a spline with the cells that its own bandwidth needs,
/// and the family is put on the fine nodes only one slab at a time. `pilot` is the global L2
/// choice.
LocalChoice choose_locally(const Sample& rows, const LatticeLayout& layout, const Target& target,
                           const Candidates& candidates, std::span<const double> pilot,
                           const Search& search);

}  // namespace lepski::inline rules
