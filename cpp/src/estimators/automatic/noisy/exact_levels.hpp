// An exact column with atoms, beside noisy ones. Which atom a row lies on is known, so the other
// columns are fitted on each by themselves.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

struct ExactLevels {
  std::size_t axis = 0;
  ColumnAtoms atoms;
  std::vector<double> shares;
  /// For each atom, the other columns of its rows; or of all rows, if its own have no shape.
  std::vector<Sample> levels;
  Sample rest;  ///< The rows on no atom, whole. It may have no groups.
};

/// By the exact column with the fewest atoms, if any has some and enough rows for them.
std::optional<ExactLevels> exact_levels(const Sample& sample, std::span<const Bounds> bounds);

/// The law of the other columns, put where the exact column has the value of this `level`.
Estimate on_level(Estimate others, const ExactLevels& split, std::size_t level,
                  std::span<const Bounds> bounds);

}  // namespace lepski::inline automatic
