#include "refinement/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/separable.hpp"
#include "spectrum/frequencies.hpp"
#include "spectrum/marginal.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

double padding_for(double deviation, double range, double size) {
  return deviation * (0.8 + 7.0 / std::sqrt(size)) + 0.03 * range;
}

/// The part's points and weights. Those that heavy-tailed noise threw past the part's range are
/// held at its ends, so that they do not set the scale.
Cloud within_range(const Sample& part) {
  Cloud cloud = pooled(part);
  for (std::size_t j = 0; j < cloud.dimension && has_noise(part); ++j) {
    for (std::size_t i = j; i < cloud.points.size(); i += cloud.dimension) {
      cloud.points[i] = std::clamp(cloud.points[i], cloud.lower[j], cloud.upper[j]);
    }
  }
  return cloud;
}

/// Turns the frame to the principal axes of the standardised rows, if that saves enough cells.
void turn_to_principal_axes(Frame& frame, const Cloud& cloud, const Matrix& covariance,
                            double size) {
  const std::size_t dimension = frame.dimension;
  Matrix correlation(dimension, 1.0);
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k < j; ++k) {
      correlation(j, k) = correlation(k, j) =
          covariance(j, k) / (frame.deviation[j] * frame.deviation[k]);
    }
  }
  const Eigensystem principal = symmetric_eigensystem(correlation);
  double determinant = 1.0;
  for (const double value : principal.values) determinant *= value;
  if (determinant > 0.5) return;

  const Frame aligned = frame;
  for (std::size_t j = 0; j < dimension; ++j) {
    Coordinates direction{};
    double length = 0.0;
    for (std::size_t k = 0; k < dimension; ++k) {
      direction[k] = principal.vectors(j, k) * aligned.deviation[k];
      length = std::hypot(length, direction[k]);
    }
    Coordinates dual{};
    frame.resolution[j] = 0.0;
    for (std::size_t k = 0; k < dimension; ++k) {
      frame.axes[j][k] = direction[k] / length;
      dual[k] = principal.vectors(j, k) / aligned.deviation[k] * length;
      frame.resolution[j] = std::hypot(frame.resolution[j], dual[k] * aligned.resolution[k]);
    }
    double lower = 0.0;
    double upper = 0.0;
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      double along = 0.0;
      for (std::size_t k = 0; k < dimension; ++k) {
        along += dual[k] * (cloud.point(i)[k] - frame.centre[k]);
      }
      lower = std::min(lower, along);
      upper = std::max(upper, along);
    }
    frame.deviation[j] = std::max(length * std::sqrt(std::max(principal.values[j], 1e-14)),
                                  0.5 * frame.resolution[j]);
    frame.padding[j] = padding_for(frame.deviation[j], upper - lower, size);
    frame.lower[j] = lower - frame.padding[j];
    frame.upper[j] = upper + frame.padding[j];
  }
}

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
    const std::size_t inside = std::max<std::size_t>(cells_in(above - below - 0.5 * cell), 2);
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

Frame make_frame(const Sample& part, const Limits& limits, std::span<const double> resolution,
                 std::span<const double> least_deviation) {
  const Cloud cloud = within_range(part);
  const Moments observed = moments(cloud);
  const double size = effective_size(part);
  Frame frame;
  frame.dimension = cloud.dimension;
  bool free_to_turn = frame.dimension > 1;
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    Range range = range_of(part, j);
    const double deviation = std::sqrt(observed.covariance(j, j));
    frame.centre[j] = observed.mean[j];

    frame.resolution[j] = std::max(resolution[j], cell_width(part, j));
    frame.deviation[j] =
        std::max(range.width() > 0.0 ? deviation : least_deviation[j], 0.5 * resolution[j]);

    if (limits[j].periodic) {
      frame.limits[j] = limits[j];
      range = {limits[j].lower, limits[j].upper};
    } else {
      frame.padding[j] = padding_for(frame.deviation[j], range.width(), size) + resolution[j];
      if (limits[j].lower > range.lower - frame.padding[j]) {
        frame.limits[j].lower = limits[j].lower;
        range = {std::min(range.lower, limits[j].lower), std::max(range.upper, limits[j].lower)};
      }
      if (limits[j].upper < range.upper + frame.padding[j]) {
        frame.limits[j].upper = limits[j].upper;
        range = {std::min(range.lower, limits[j].upper), std::max(range.upper, limits[j].upper)};
      }
    }
    frame.lower[j] = range.lower - frame.centre[j] - frame.padding[j];
    frame.upper[j] = range.upper - frame.centre[j] + frame.padding[j];
    if (std::isfinite(frame.limits[j].lower) || std::isfinite(frame.limits[j].upper)) {
      free_to_turn = false;
    }
  }
  if (free_to_turn) turn_to_principal_axes(frame, cloud, observed.covariance, size);
  return frame;
}

bool Canvas::periodic() const { return std::ranges::any_of(frame.limits, &Bounds::periodic); }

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
