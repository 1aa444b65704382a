#include "refinement/part_fit.hpp"

#include "refinement/correction.hpp"
#include "refinement/finish.hpp"
#include "refinement/hedge.hpp"
#include "refinement/layout.hpp"
#include "refinement/moment_match.hpp"
#include "refinement/shapes/seams.hpp"
#include "refinement/start/start.hpp"
#include "tuning/canvas.hpp"

namespace lepski {

PartFit fit_part(const Sample& part, const Frame& frame, double mass, std::span<const int> order,
                 const tuning::Refinement& constants) {
  const std::size_t rank = frame.dimension - 1;
  const bool tail = mass < tuning::tail_part_mass;
  Layout layout = lay_out(part, frame,
                          tuning::most_canvas_nodes[rank] * (tail ? tuning::tail_node_share : 1.0));
  const Coordinates& bandwidth = layout.bandwidth;
  const Canvas canvas = make_canvas(part, frame, layout.fine);

  const std::size_t most_clusters = tail ? tuning::most_tail_clusters : tuning::most_clusters[rank];
  Start start = rank == 0 ? line_start(part, canvas, most_clusters, constants)
                          : space_start(part, canvas, layout.coarse, most_clusters, constants);
  close_seams(start.masses, canvas, bandwidth);
  std::vector<double> masses = hedged(std::move(start), canvas, bandwidth, constants);
  const double caution = order.empty() ? 1.0 : constants.derivative_caution;
  masses = corrected(std::move(masses), part, canvas, bandwidth, caution, constants);
  if (order.empty()) masses = widened(std::move(masses), canvas, bandwidth, constants);

  std::vector<double> coefficients = sharpened(std::move(masses), canvas);
  const double slack = canvas.noisy() ? constants.noisy_slack : constants.clean_slack;
  match_moments(coefficients, part, canvas,
                part.groups.size() > 1 ? tuning::unequal_noise_slack : slack);
  return {.patch = to_patch(std::move(coefficients), canvas, mass, order),
          .selection = std::move(layout.selection)};
}

}  // namespace lepski
