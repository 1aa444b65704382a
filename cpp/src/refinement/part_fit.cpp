#include "refinement/part_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "refinement/correction.hpp"
#include "refinement/finish.hpp"
#include "refinement/hedge.hpp"
#include "refinement/moment_match.hpp"
#include "refinement/smoothing.hpp"
#include "refinement/start.hpp"
#include "selection/parseval.hpp"
#include "spectrum/frequencies.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

constexpr std::array most_nodes{4096.0, 65536.0, 373248.0};

/// The shape that gives each axis cells of about the wanted length, within a range of nodes.
Shape shape_for(const Frame& frame, const Coordinates& cells, double fewest, double most_in_all) {
  Coordinates nodes{1, 1, 1};
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    nodes[j] = std::clamp(frame.extent(j) / cells[j], fewest,
                          most_in_all / std::pow(fewest, frame.dimension - 1));
  }
  const double excess = std::max(1.0, nodes[0] * nodes[1] * nodes[2] / most_in_all);
  Shape shape{1, 1, 1};
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    const double fitted = nodes[j] / std::pow(excess, 1.0 / static_cast<double>(frame.dimension));
    shape[j] = 2 * fast_length(static_cast<std::size_t>(0.5 * std::max(fitted, fewest) + 1e-6));
  }
  return shape;
}

/// Lepski's global L2 rule on the data themselves.
Selection select_bandwidth(const Canvas& canvas) {
  const Lattice& lattice = canvas.lattice;
  const Spectrum spectrum = deconvolved(canvas.observed);
  const std::vector<double> gain = variance_gain(canvas.observed);
  std::vector<double> power(spectrum.size());
  std::vector<double> seen(spectrum.size());
  for (std::size_t i = 0; i < power.size(); ++i) {
    power[i] = std::norm(spectrum[i]);
    seen[i] = std::norm(canvas.observed.spectrum[i]);
    if (seen[i] * canvas.observed.size < 6.0) seen[i] = 0.0;
  }
  AxisFactors unblur = spline_correction(lattice);
  for (std::vector<double>& factors : unblur) {
    for (double& factor : factors) factor *= factor;
  }
  multiply_separable(power, half_shape(lattice), unblur);
  multiply_separable(seen, half_shape(lattice), parseval_weights(lattice));
  const double roughness = std::max(1.0, std::reduce(seen.begin(), seen.end())) /
                           (lattice.cell_volume() * static_cast<double>(lattice.size()));

  const double ratio = std::exp2(lattice.dimension == 1 ? 0.25 : 0.5);
  Candidates candidates;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const double finest = std::max(0.55 * canvas.cell[j], 0.4 * canvas.frame.resolution[j]);
    std::vector<double>& axis = candidates.axes.emplace_back(1, 1.3 * canvas.frame.deviation[j]);
    while (axis.back() / ratio >= finest) axis.push_back(axis.back() / ratio);
    std::ranges::reverse(axis);
  }
  return select_by_parseval({.lattice = lattice,
                             .power = power,
                             .gain = gain,
                             .size = canvas.observed.size,
                             .roughness = roughness},
                            Kernel{}, candidates);
}

Coordinates chosen_bandwidth(const Selection& selection, std::size_t dimension) {
  Coordinates bandwidth{1, 1, 1};
  std::copy_n(&selection.candidates[selection.chosen * dimension], dimension, bandwidth.begin());
  return bandwidth;
}

/// The global rule, on a lattice that is refined for as long as the choice presses against its
/// cells.
Selection pilot_selection(const Sample& part, const Frame& frame, double most) {
  const double size = effective_size(part);
  const std::size_t rank = frame.dimension - 1;

  const double nodes = std::min(
      most, std::array{512.0 + 0.01 * size, 4096.0 + 0.2 * size, 13824.0 + 0.5 * size}[rank]);
  Shape shape = shape_for(
      frame,
      scaled(frame.deviation, std::pow(nodes, -1.0 / static_cast<double>(frame.dimension)) * 8.0),
      16.0, nodes);
  for (int round = 0;; ++round) {
    const Canvas pilot = make_canvas(part, frame, shape);
    Selection selection = select_bandwidth(pilot);
    Coordinates cells = chosen_bandwidth(selection, frame.dimension);
    bool pressed = false;
    for (std::size_t j = 0; j < frame.dimension; ++j) {
      const bool tight =
          cells[j] < 0.8 * pilot.cell[j] && pilot.cell[j] > 0.7 * frame.resolution[j];
      cells[j] = tight ? pilot.cell[j] / (rank == 0 ? 4.0 : 2.0) : 0.8 * cells[j];
      pressed = pressed || tight;
    }
    if (!pressed || round == 2 || static_cast<double>(pilot.lattice.size()) > 0.7 * most)
      return selection;
    shape = shape_for(frame, cells, 16.0, most);
  }
}

}  // namespace

PartFit fit_part(const Sample& part, const Frame& frame, double mass, std::span<const int> order,
                 tuning::Refinement constants) {
  const std::size_t dimension = frame.dimension;
  const std::size_t rank = dimension - 1;
  // A tail is most of the parts of heavy-tailed data, but next to nothing of their error.
  if (mass < 0.03) {
    constants.most_clusters = dimension == 1 ? 4 : 5;
    constants.most_warped = 1;
  }
  const double most = most_nodes[rank] / (mass < 0.03 ? 8.0 : 1.0);
  Selection selection = pilot_selection(part, frame, most);
  const Coordinates bandwidth = chosen_bandwidth(selection, dimension);

  const bool noisy = has_noise(part);
  const Coordinates cells = scaled(
      bandwidth, std::array{constants.line_cell, constants.plane_cell, constants.space_cell}[rank] *
                     (noisy ? 0.7 : 1.0));
  const Canvas canvas =
      make_canvas(part, frame, shape_for(frame, cells, std::array{128.0, 64.0, 32.0}[rank], most));
  const auto clusters = [&] {
    const Coordinates coarse =
        scaled(bandwidth, noisy ? constants.noisy_cell : constants.clean_cell);

    // Cells may grow to save time, but not much past the bandwidth, or they would hide real shape.
    double needed = 1.0;
    for (std::size_t j = 0; j < dimension; ++j) needed *= frame.extent(j) / (1.7 * coarse[j]);
    const double nodes = std::clamp(
        needed, most / (noisy ? constants.noisy_thinning : constants.clean_thinning), most / 2.0);
    const Shape shape = shape_for(frame, coarse, dimension == 2 ? 40.0 : 20.0, nodes);
    return space_start(part, noisy ? make_canvas(part, frame, shape) : blank_canvas(frame, shape),
                       constants);
  };
  Start start = dimension == 1 ? line_start(part, canvas, constants) : rendered(clusters(), canvas);
  close_seams(start.masses, canvas, bandwidth);
  std::vector<double> masses = hedged(std::move(start), canvas, bandwidth, constants);
  masses = corrected(std::move(masses), part, canvas, bandwidth,
                     order.empty() ? 1.0 : constants.derivative_caution, constants);
  masses = widened(std::move(masses), canvas, bandwidth, constants);
  masses = sharpened(std::move(masses), canvas);
  const double slack =
      part.groups.size() > 1 ? 1.5 : (noisy ? constants.noisy_slack : constants.clean_slack);
  match_moments(masses, part, canvas, slack, constants.knee);
  return {.patch = to_patch(std::move(masses), canvas, mass, order),
          .selection = std::move(selection)};
}

}  // namespace lepski
