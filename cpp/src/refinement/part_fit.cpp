#include "refinement/part_fit.hpp"

#include "refinement/correction.hpp"
#include "refinement/finish.hpp"
#include "refinement/hedge.hpp"
#include "refinement/moment_match.hpp"
#include "refinement/shapes/seams.hpp"
#include "refinement/start/margins.hpp"
#include "tuning/canvas.hpp"

namespace lepski {

Patch fit_part(const Part& part, double mass, std::span<const int> order,
               const tuning::Refinement& constants) {
  const auto& [rows, frame, layout, tail] = part;
  const Coordinates& bandwidth = layout.bandwidth;
  const Canvas canvas = make_canvas(rows, frame, layout.fine);

  const std::size_t most_clusters =
      tail ? tuning::most_tail_clusters : tuning::most_clusters[frame.dimension - 1];
  Start start = frame.dimension == 1
                    ? line_start(rows, canvas, most_clusters, constants)
                    : space_start(rows, canvas, layout.coarse, most_clusters, constants);
  if (frame.dimension > 1 && !tail) match_marginals(start, rows, canvas, constants);
  close_seams(start.masses, canvas, bandwidth);
  std::vector<double> masses = hedged(std::move(start), canvas, bandwidth, constants);
  const double caution = order.empty() ? 1.0 : constants.derivative_caution;
  masses = corrected(std::move(masses), rows, canvas, bandwidth, caution, constants);
  if (order.empty()) masses = widened(std::move(masses), canvas, bandwidth, constants);

  std::vector<double> coefficients = sharpened(std::move(masses), canvas);
  const double slack = canvas.noisy() ? constants.noisy_slack : constants.clean_slack;
  match_moments(coefficients, rows, canvas,
                rows.groups.size() > 1 ? tuning::unequal_noise_slack : slack);
  return to_patch(std::move(coefficients), canvas, mass, order);
}

}  // namespace lepski
