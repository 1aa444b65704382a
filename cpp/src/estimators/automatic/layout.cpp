#include "estimators/automatic/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "estimators/automatic/constants.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "sample/statistics.hpp"
#include "select/parseval.hpp"

namespace lepski::inline automatic {
namespace {

/// The shape that gives each axis cells of about the wanted length, within a range of nodes.
Shape shape_for(const Frame& frame, const Coordinates& cells, double fewest, double most_in_all) {
  Coordinates nodes{1, 1, 1};
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    const double longest = most_in_all / std::pow(fewest, frame.dimension - 1);
    nodes[j] = std::max(std::min(frame.extent(j) / cells[j], longest), fewest);
  }
  const double excess = std::max(1.0, nodes[0] * nodes[1] * nodes[2] / most_in_all);
  Shape shape{1, 1, 1};
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    const double fitted = nodes[j] / std::pow(excess, 1.0 / static_cast<double>(frame.dimension));
    shape[j] = 2 * fast_length(static_cast<std::size_t>(0.5 * std::max(fitted, fewest) + 1e-6));
  }
  return shape;
}

/// The counts' power at the frequencies where it stands clear of sampling error.
std::vector<double> clear_power(const BinnedGrid& grid, double least = tuning::clear_power) {
  std::vector<double> power(grid.observed.spectrum.size());
  for (std::size_t i = 0; i < power.size(); ++i) {
    const double own = std::norm(grid.observed.spectrum[i]);
    if (i == 0 || own * grid.observed.size >= least) power[i] = own;
  }
  return power;
}

/// Lepski's global L2 rule on the data themselves.
Selection select_bandwidth(const BinnedGrid& grid) {
  const Lattice& lattice = grid.lattice;
  const std::vector<double> gain = variance_gain(grid.observed);
  std::vector<double> power = power_of(deconvolved(grid.observed));
  AxisFactors unblur = spline_correction(lattice);
  for (std::vector<double>& factors : unblur) {
    for (double& factor : factors) factor *= factor;
  }
  multiply_separable(power, half_shape(lattice), unblur);
  const double roughness = spectrum_sum(lattice, clear_power(grid)) /
                           (lattice.cell_volume() * static_cast<double>(lattice.size()));

  const double ratio = std::exp2(lattice.dimension == 1 ? 0.25 : 0.5);
  Candidates candidates;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const double top = 1.3 * grid.frame.deviation[j];
    const int steps = steps_within(std::max(1.0, top / grid.least_bandwidth(j)), ratio);
    candidates.axes.push_back(geometric_grid(top, ratio, -steps, 0));
  }
  return select_by_parseval({.lattice = lattice,
                             .power = power,
                             .gain = gain,
                             .size = grid.observed.size,
                             .roughness = roughness},
                            Kernel{}, candidates, Family::join, tuning::pilot_constants);
}

Coordinates chosen_coordinates(const Selection& selection) {
  Coordinates bandwidth{1, 1, 1};
  std::ranges::copy(chosen_bandwidth(selection), bandwidth.begin());
  return bandwidth;
}

/// On each axis, the frequency in the data's units below which the rows have all but
/// `unresolved_share` of their clear energy.
Coordinates energy_limits(const BinnedGrid& grid) {
  const Lattice& lattice = grid.lattice;
  std::vector<double> power =
      clear_power(grid, tuning::clear_power + std::log(static_cast<double>(lattice.size())));
  const Shape half = half_shape(lattice);
  multiply_separable(power, half, parseval_weights(lattice));
  const double spare = tuning::unresolved_share * std::reduce(power.begin(), power.end());
  Coordinates limits{};
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const AxisView view(half, j);
    std::vector<double> energy(lattice.shape[j] / 2 + 1);
    for (std::size_t line = 0; line < view.outer * view.length; ++line) {
      const std::size_t k = line % view.length;
      const double* first = &power[line * view.inner];
      energy[std::min(k, lattice.shape[j] - k)] += std::reduce(first, first + view.inner);
    }
    std::size_t turns = energy.size() - 1;
    for (double above = energy[turns]; above < spare && turns > 0;) above += energy[--turns];
    limits[j] = 2.0 * std::numbers::pi * static_cast<double>(turns) /
                (grid.cell[j] * static_cast<double>(lattice.shape[j]));
  }
  return limits;
}

/// The axis with most of the rows' energy past one radian a cell, if it has much.
std::optional<std::size_t> unresolved_axis(const BinnedGrid& grid) {
  const Coordinates limits = energy_limits(grid);
  std::optional<std::size_t> worst;
  double most = 1.0;
  for (std::size_t j = 0; j < grid.lattice.dimension; ++j) {
    if (grid.frame.limits[j].periodic || grid.cell[j] < 2.0 * grid.frame.resolution[j]) continue;
    if (limits[j] * grid.cell[j] > most) worst = j;
    most = std::max(most, limits[j] * grid.cell[j]);
  }
  return worst;
}

/// The first lattice of the search. A coarse one would miss a comb of narrow peaks altogether, so
/// where rows are many enough to show one, the finest lattice is asked for it.
Shape first_shape(const Sample& part, const Frame& frame, double fewest, double most_nodes) {
  const std::size_t rank = frame.dimension - 1;
  const double size = effective_size(part);
  const auto cells_for = [&](double nodes) {
    // A normal sample's frame is about eight deviations wide.
    return scaled(frame.deviation,
                  8.0 / std::pow(nodes, 1.0 / static_cast<double>(frame.dimension)));
  };
  const double nodes =
      std::min(most_nodes, tuning::pilot_nodes[rank] + tuning::pilot_nodes_per_row[rank] * size);
  const Shape usual = shape_for(frame, cells_for(nodes), fewest, nodes);
  const double finest = std::min(most_nodes, 2.0 * size);
  if (finest < 2.0 * nodes) return usual;
  const Coordinates limits = energy_limits(
      bin_on_grid(part, frame, shape_for(frame, cells_for(4.0 * finest), fewest, finest)));
  Coordinates cells{1, 1, 1};
  bool finer = false;
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    const double own = frame.extent(j) / static_cast<double>(usual[j]);
    cells[j] = std::min(own, std::max(0.8 / limits[j], 0.5 * frame.resolution[j]));
    finer = finer || cells[j] < own;
  }
  return finer ? shape_for(frame, cells, fewest, most_nodes) : usual;
}

/// The global rule, on a lattice that is refined for as long as the choice presses against its
/// cells.
Layout pilot_selection(const Sample& part, const Frame& frame, double most_nodes) {
  constexpr double fewest = 16.0;
  constexpr int most_refinements = 3;
  const std::size_t rank = frame.dimension - 1;
  Shape shape = first_shape(part, frame, fewest, most_nodes);
  for (int refinements = 0;; ++refinements) {
    const BinnedGrid pilot = bin_on_grid(part, frame, shape);
    Selection selection = select_bandwidth(pilot);
    Coordinates cells = scaled(chosen_coordinates(selection), 0.8);
    bool pressed = false;
    for (std::size_t j = 0; j < frame.dimension; ++j) {
      // Finer cells would show nothing more of rounded values.
      if (cells[j] > 0.64 * pilot.cell[j] || pilot.cell[j] < 0.7 * frame.resolution[j]) continue;
      cells[j] = pilot.cell[j] / (rank == 0 ? 4.0 : 2.0);
      pressed = true;
    }
    const bool full = static_cast<double>(pilot.lattice.size()) > 0.7 * most_nodes;
    if (!pressed || full || refinements == most_refinements) {
      return {.selection = std::move(selection),
              .unresolved = pressed || full ? unresolved_axis(pilot) : std::nullopt};
    }
    shape = shape_for(frame, cells, fewest, most_nodes);
  }
}

/// Cells may grow to save time, but not much past the bandwidth, or they would hide real shape.
Shape cluster_shape(const Frame& frame, const Coordinates& bandwidth, bool noisy,
                    double most_nodes) {
  const Coordinates cells = scaled(bandwidth, tuning::cluster_cell[noisy ? 1 : 0]);
  double needed = 1.0;
  for (std::size_t j = 0; j < frame.dimension; ++j)
    needed *= frame.extent(j) / (tuning::cluster_cell_stretch * cells[j]);
  const double share = noisy ? tuning::most_noisy_cluster_share[frame.dimension - 1]
                             : tuning::most_clean_cluster_share;
  const double usual =
      most_nodes * tuning::cluster_node_share[noisy || frame.dimension == 2 ? 1 : 0];
  return shape_for(frame, cells, 0.625 * tuning::fewest_axis_nodes[frame.dimension - 1],
                   std::clamp(needed, usual, most_nodes * share));
}

}  // namespace

Layout lay_out(const Sample& part, const Frame& frame, double most_nodes) {
  const std::size_t rank = frame.dimension - 1;
  const bool noisy = has_noise(part);
  Layout layout = pilot_selection(part, frame, most_nodes);
  layout.bandwidth = chosen_coordinates(layout.selection);
  const double cell = tuning::cell_per_bandwidth[rank] * (noisy ? tuning::noisy_cell_factor : 1.0);
  layout.fine =
      shape_for(frame, scaled(layout.bandwidth, cell), tuning::fewest_axis_nodes[rank], most_nodes);
  layout.coarse = cluster_shape(frame, layout.bandwidth, noisy, most_nodes);
  return layout;
}

}  // namespace lepski::inline automatic
