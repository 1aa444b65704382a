#include "grid/binned_grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/separable.hpp"
#include "grid/constants.hpp"
#include "grid/frequencies.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline grid {
namespace {

/// Sets one axis of the lattice so that its boundaries fall midway between nodes.
void lay_axis(BinnedGrid& grid, std::size_t axis, std::size_t nodes) {
  const Frame& frame = grid.frame;
  const Bounds& limits = frame.limits[axis];
  Support& support = grid.support[axis];
  support = {.begin = 0, .end = nodes};
  double cell = frame.extent(axis) / static_cast<double>(nodes);
  double start = frame.lower[axis];
  if (!limits.periodic) {
    support.boundary_below = std::isfinite(limits.lower);
    support.boundary_above = std::isfinite(limits.upper);
  }
  const double below = limits.lower - frame.centre[axis];
  const double above = limits.upper - frame.centre[axis];
  const auto cells_in = [&](double length) {
    return static_cast<std::size_t>(
        std::clamp(std::round(length / cell), 1.0, static_cast<double>(nodes - 3)));
  };
  if (support.boundary_below && support.boundary_above) {
    // An even count leaves equal padding on both sides.
    const std::size_t inside = std::max<std::size_t>(cells_in(above - below) / 2 * 2, 2);
    cell = (above - below) / static_cast<double>(inside);
    support.begin = (nodes - inside) / 2;
    support.end = support.begin + inside;
  } else if (support.boundary_below) {
    support.begin = cells_in(below - start);
  } else if (support.boundary_above) {
    support.end = nodes - cells_in(frame.upper[axis] - above);
  }
  if (support.boundary_below) {
    start = below - cell * static_cast<double>(support.begin);
  } else if (support.boundary_above) {
    start = above - cell * static_cast<double>(support.end);
  }
  grid.cell[axis] = cell;
  grid.lattice.shape[axis] = nodes;
  for (std::size_t k = 0; k < frame.dimension; ++k) {
    grid.lattice.steps[axis][k] = cell * frame.axes[axis][k];
    grid.lattice.origin[k] += (start + 0.5 * cell) * frame.axes[axis][k];
  }
}

}  // namespace

bool BinnedGrid::periodic() const { return std::ranges::any_of(frame.limits, &Bounds::periodic); }

double BinnedGrid::least_bandwidth(std::size_t axis) const {
  return std::max(tuning::least_bandwidth_in_cells * cell[axis],
                  tuning::least_bandwidth_in_steps * frame.resolution[axis]);
}

std::size_t mirrored(const Support& support, std::size_t index) {
  const auto begin = static_cast<std::ptrdiff_t>(support.begin);
  const auto length = static_cast<std::ptrdiff_t>(support.end) - begin;
  std::ptrdiff_t place = (static_cast<std::ptrdiff_t>(index) - begin) % (2 * length);
  if (place < 0) place += 2 * length;
  return static_cast<std::size_t>(begin + (place < length ? place : 2 * length - 1 - place));
}

void BinnedGrid::fold(std::vector<double>& masses) const {
  for (std::size_t axis = 0; axis < lattice.dimension; ++axis) {
    const AxisView view(lattice.shape, axis);
    for (std::size_t k = 0; k < view.length; ++k) {
      if (k >= support[axis].begin && k < support[axis].end) continue;
      const std::size_t image = mirrored(support[axis], k);
      for (std::size_t outer = 0; outer < view.outer; ++outer) {
        double* block = masses.data() + outer * view.length * view.inner;
        for (std::size_t i = 0; i < view.inner; ++i) {
          block[image * view.inner + i] += std::exchange(block[k * view.inner + i], 0.0);
        }
      }
    }
  }
}

BinnedGrid empty_grid(const Frame& frame, const Shape& shape) {
  BinnedGrid grid;
  grid.frame = frame;
  grid.lattice.dimension = frame.dimension;
  grid.lattice.origin = frame.centre;
  grid.support.fill({.begin = 0, .end = 1});
  for (std::size_t axis = 0; axis < frame.dimension; ++axis) lay_axis(grid, axis, shape[axis]);
  return grid;
}

BinnedGrid bin_on_grid(const Sample& part, const Frame& frame, const Shape& shape) {
  BinnedGrid grid = empty_grid(frame, shape);

  const Lattice& lattice = grid.lattice;
  if (has_noise(part)) {
    grid.observed = observe(part, lattice);
    multiply_separable(grid.observed.spectrum, half_shape(lattice), spline_blur(lattice));
    grid.counts = inverse_fft(lattice, grid.observed.spectrum);
    return grid;
  }
  grid.counts = spread(part, &WeightedPoints::weights, lattice);
  const double scale = 1.0 / total_weight(part);
  for (double& count : grid.counts) count *= scale;
  grid.fold(grid.counts);
  grid.observed.lattice = lattice;
  grid.observed.size = effective_size(part);
  grid.observed.spectrum = forward_fft(lattice, grid.counts);
  return grid;
}

void normalise_masses(std::vector<double>& masses) {
  const double scale = 1.0 / std::reduce(masses.begin(), masses.end());
  for (double& mass : masses) mass *= scale;
}

}  // namespace lepski::inline grid
