#include "refinement/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/separable.hpp"
#include "spectrum/frequencies.hpp"
#include "spectrum/statistics.hpp"
#include "tuning/canvas.hpp"

namespace lepski {
namespace {

/// Sets one axis of the lattice so that its walls fall midway between nodes.
void lay_axis(Canvas& canvas, std::size_t axis, std::size_t nodes) {
  const Frame& frame = canvas.frame;
  const Bounds& limits = frame.limits[axis];
  Support& support = canvas.support[axis];
  support = {.begin = 0, .end = nodes};
  double cell = frame.extent(axis) / static_cast<double>(nodes);
  double start = frame.lower[axis];
  if (!limits.periodic) {
    support.wall_below = std::isfinite(limits.lower);
    support.wall_above = std::isfinite(limits.upper);
  }
  const double below = limits.lower - frame.centre[axis];
  const double above = limits.upper - frame.centre[axis];
  const auto cells_in = [&](double length) {
    return static_cast<std::size_t>(
        std::clamp(std::round(length / cell), 1.0, static_cast<double>(nodes - 3)));
  };
  if (support.wall_below && support.wall_above) {
    // An even count leaves equal padding on both sides.
    const std::size_t inside = std::max<std::size_t>(cells_in(above - below) / 2 * 2, 2);
    cell = (above - below) / static_cast<double>(inside);
    support.begin = (nodes - inside) / 2;
    support.end = support.begin + inside;
  } else if (support.wall_below) {
    support.begin = cells_in(below - start);
  } else if (support.wall_above) {
    support.end = nodes - cells_in(frame.upper[axis] - above);
  }
  if (support.wall_below) {
    start = below - cell * static_cast<double>(support.begin);
  } else if (support.wall_above) {
    start = above - cell * static_cast<double>(support.end);
  }
  canvas.cell[axis] = cell;
  canvas.lattice.shape[axis] = nodes;
  for (std::size_t k = 0; k < frame.dimension; ++k) {
    canvas.lattice.steps[axis][k] = cell * frame.axes[axis][k];
    canvas.lattice.origin[k] += (start + 0.5 * cell) * frame.axes[axis][k];
  }
}

}  // namespace

bool Canvas::periodic() const { return std::ranges::any_of(frame.limits, &Bounds::periodic); }

double Canvas::least_bandwidth(std::size_t axis) const {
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

void Canvas::fold(std::vector<double>& masses) const {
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

Canvas blank_canvas(const Frame& frame, const Shape& shape) {
  Canvas canvas;
  canvas.frame = frame;
  canvas.lattice.dimension = frame.dimension;
  canvas.lattice.origin = frame.centre;
  canvas.support.fill({.begin = 0, .end = 1});
  for (std::size_t axis = 0; axis < frame.dimension; ++axis) lay_axis(canvas, axis, shape[axis]);
  return canvas;
}

Canvas make_canvas(const Sample& part, const Frame& frame, const Shape& shape) {
  Canvas canvas = blank_canvas(frame, shape);

  const Lattice& lattice = canvas.lattice;
  if (has_noise(part)) {
    canvas.observed = observe(part, lattice);
    multiply_separable(canvas.observed.spectrum, half_shape(lattice), spline_blur(lattice));
    canvas.counts = inverse_fft(lattice, canvas.observed.spectrum);
    return canvas;
  }
  const Cloud merged = part.groups.size() > 1 ? pooled(part) : Cloud{};
  const Cloud& cloud = part.groups.size() > 1 ? merged : part.groups.front().cloud;
  canvas.counts = spread(cloud, cloud.weights, lattice);
  const double scale = 1.0 / total_weight(cloud);
  for (double& count : canvas.counts) count *= scale;
  canvas.fold(canvas.counts);
  canvas.observed.lattice = lattice;
  canvas.observed.size = effective_size(part);
  canvas.observed.spectrum = forward_fft(lattice, canvas.counts);
  return canvas;
}

}  // namespace lepski
