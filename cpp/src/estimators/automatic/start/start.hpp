// The start of the default fit: an average of small mixtures, which the pairwise comparisons then
// accept or correct.
#pragma once

#include <cstddef>
#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

struct Start {
  std::vector<double> masses;
  double parameters = 0.0;  ///< The mean number in the mixtures.
};

/// In one dimension, from mixtures of Pearson curves.
Start line_start(const Sample& part, const BinnedGrid& grid, std::size_t most_curves,
                 const tuning::Refinement& constants);

/// In two and three, from mixtures of normal and warped clusters, fitted on a `coarse` lattice.
Start space_start(const Sample& part, const BinnedGrid& grid, const Shape& coarse,
                  std::size_t most_clusters, const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
