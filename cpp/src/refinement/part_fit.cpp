#include "refinement/part_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "refinement/correction.hpp"
#include "refinement/finish.hpp"
#include "refinement/moment_match.hpp"
#include "refinement/start.hpp"
#include "selection/parseval.hpp"
#include "spectrum/frequencies.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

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

/// A plain kernel estimate, for periodic axes, where no mixture here can wrap.
std::vector<double> smooth_start(const Canvas& canvas, Coordinates bandwidth) {
  for (double& length : bandwidth) length *= 1.5;
  Spectrum spectrum = canvas.observed.spectrum;
  multiply_separable(spectrum, half_shape(canvas.lattice),
                     normal_filter(canvas.lattice, bandwidth));
  std::vector<double> masses = inverse_fft(canvas.lattice, std::move(spectrum));
  const double least = 1e-9 * std::ranges::max(masses);
  for (double& mass : masses) mass = std::max(mass, least);
  canvas.fold(masses);
  return masses;
}

Coordinates times(Coordinates lengths, double factor) {
  for (double& length : lengths) length *= factor;
  return lengths;
}

}  // namespace

PartFit fit_part(const Sample& part, const Frame& frame, double mass, std::span<const int> order,
                 const tuning::Refinement& constants) {
  const std::size_t dimension = frame.dimension;
  const double size = effective_size(part);
  const double most = std::array{4096.0, 65536.0, 373248.0}[dimension - 1];
  const double pilot_nodes =
      std::min(most, std::array{2048.0, 4096.0 + 3.0 * size, 13824.0 + 2.0 * size}[dimension - 1]);
  const Canvas pilot =
      make_canvas(part, frame, shape_for(frame, times(frame.deviation, 1e-6), 16.0, pilot_nodes));
  Selection selection = select_bandwidth(pilot);
  const Coordinates bandwidth = chosen_bandwidth(selection, dimension);

  const bool noisy = pilot.noisy();
  Coordinates cells =
      times(bandwidth, std::array{0.3, 0.4, 0.55}[dimension - 1] * (noisy ? 0.7 : 1.0));
  SpaceStart mixture;
  if (dimension > 1 && !pilot.periodic()) {
    const Shape coarse =
        shape_for(frame, times(bandwidth, noisy ? constants.noisy_cell : constants.clean_cell),
                  dimension == 2 ? 32.0 : 20.0, dimension == 2 ? 9216.0 : 32768.0);
    mixture = space_start(part, make_canvas(part, frame, coarse), constants);
  }
  const Canvas canvas = make_canvas(
      part, frame, shape_for(frame, cells, std::array{128.0, 64.0, 32.0}[dimension - 1], most));
  std::vector<double> masses = canvas.periodic() ? smooth_start(canvas, bandwidth)
                               : dimension == 1  ? line_start(canvas, constants)
                                                 : rendered(mixture, canvas);
  masses = corrected(std::move(masses), part, canvas, bandwidth,
                     order.empty() ? 1.0 : constants.derivative_caution, constants);
  masses = sharpened(std::move(masses), canvas);
  const double slack =
      part.groups.size() > 1 ? 2.5 : (noisy ? constants.noisy_slack : constants.clean_slack);
  match_moments(masses, part, canvas, slack, constants.knee);
  return {.patch = to_patch(std::move(masses), canvas, mass, order),
          .selection = std::move(selection)};
}

}  // namespace lepski
