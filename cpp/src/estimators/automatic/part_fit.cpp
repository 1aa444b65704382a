#include "estimators/automatic/part_fit.hpp"

#include <cmath>

#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/correction.hpp"
#include "estimators/automatic/derivative_smoothing.hpp"
#include "estimators/automatic/moment_match.hpp"
#include "estimators/automatic/shapes/periodic_cuts.hpp"
#include "estimators/automatic/shrinkage.hpp"
#include "estimators/automatic/start/start.hpp"
#include "grid/binned_patch.hpp"

namespace lepski::inline automatic {

std::pair<Patch, Freedom> fit_part(const Part& part, double mass, std::span<const int> order,
                                   const tuning::Refinement& constants) {
  const auto& [rows, bounds, frame, layout, tail] = part;
  const Coordinates& bandwidth = layout.bandwidth;
  const BinnedGrid grid = bin_on_grid(rows, frame, layout.fine);

  const std::size_t most_clusters =
      tail ? tuning::most_tail_clusters : tuning::most_clusters[frame.dimension - 1];
  Start start = frame.dimension == 1
                    ? line_start(rows, grid, most_clusters, constants)
                    : space_start(rows, grid, layout.coarse, most_clusters, constants);
  close_cuts(start.masses, grid, bandwidth);
  double freedom = 0.0;
  const double parameters = start.parameters;
  // This gains 4% in two columns and 5% on the slopes of irregular laws, but nothing for a line's
  // density.
  std::vector<double> masses =
      frame.dimension == 1 && order.empty()
          ? std::move(start.masses)
          : shrunk_to_kernel_estimate(std::move(start), grid, bandwidth, constants);
  masses = corrected(std::move(masses), rows, grid, bandwidth, constants, freedom);

  std::vector<double> coefficients = sharpened(std::move(masses), grid);
  const double slack = grid.noisy() ? constants.noisy_slack : constants.clean_slack;
  match_moments(coefficients, rows, grid,
                rows.groups.size() > 1 ? tuning::unequal_noise_slack : slack);
  if (!order.empty()) {
    // A start of many curves is no more the true law than a corrected one is. Under noise their
    // number says little: the average spreads over models that the rows cannot tell apart.
    const double curves = grid.noisy() ? 0.0 : parameters - tuning::trusted_parameters;
    const double excess = freedom + std::max(0.0, curves);
    const double trust = std::exp(-excess / tuning::distrusted_correction);
    coefficients = smoothed_for_order(std::move(coefficients), grid, bandwidth, order, trust);
  }
  return {to_patch(std::move(coefficients), grid, mass, order), {parameters, freedom}};
}

}  // namespace lepski::inline automatic
