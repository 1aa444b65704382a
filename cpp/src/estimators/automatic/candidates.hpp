// Fits of the same rows on different scales, and the law that they make together.
#pragma once

#include <span>
#include <vector>

#include "estimators/automatic/lattice_fit.hpp"

namespace lepski::inline automatic {

/// Rows on the latent axes of one frame.
struct Placed {
  WeightedPoints rows;
  std::vector<double> log_slopes;  ///< Of the map from the data's axes, at each point.
};

/// The fit's log-density at the rows that it was fitted to, on the data's scale, less its optimism
/// (Efron 2004) for each row. That stands in for a held-out score.
std::vector<double> corrected_scores(const Field& fit, const Placed& placed, double optimism);

/// The weights of candidates with these scores at the same points: by stacking, which `prior_rows`
/// pull towards each.
std::vector<double> candidate_weights(std::span<const std::vector<double>> scores,
                                      const WeightedPoints& rows,
                                      std::span<const double> prior_rows);

/// Gives the estimate its continuous part: `terms`, of mass 1, times the share that its atoms
/// leave. `lower` and `upper` are the range of the rows.
void set_law(Estimate& estimate, std::vector<TransformedField> terms, std::span<const double> lower,
             std::span<const double> upper, const std::vector<Bounds>& bounds);

/// Takes the bandwidths and the selection table from a fit on latent axes, which have these slopes.
void set_bandwidths(Estimate& estimate, const Estimate& latent, std::span<const double> slopes);

}  // namespace lepski::inline automatic
