#include "grid/frame.hpp"

#include <algorithm>
#include <cmath>

#include "base/linear_algebra.hpp"
#include "grid/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline grid {
namespace {

double padding_for(double deviation, double range, double size) {
  return deviation * (tuning::padding_deviations + tuning::small_sample_padding / std::sqrt(size)) +
         tuning::padding_of_range * range;
}

/// The part's points and weights. Those that heavy-tailed noise threw past the part's range are
/// held at its ends, so that they do not set the scale.
WeightedPoints within_range(const Sample& part) {
  WeightedPoints data = pooled(part);
  for (std::size_t j = 0; j < data.dimension && has_noise(part); ++j) {
    for (std::size_t i = j; i < data.points.size(); i += data.dimension) {
      data.points[i] = std::clamp(data.points[i], data.lower[j], data.upper[j]);
    }
  }
  return data;
}

/// Turns the frame to the principal axes of the standardised rows, if that saves enough cells.
void turn_to_principal_axes(Frame& frame, const WeightedPoints& data, const Matrix& covariance,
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
  if (determinant > tuning::turning_determinant) return;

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
    for (std::size_t i = 0; i < data.size(); ++i) {
      double along = 0.0;
      for (std::size_t k = 0; k < dimension; ++k) {
        along += dual[k] * (data.point(i)[k] - frame.centre[k]);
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

}  // namespace

Frame make_frame(const Sample& part, const Limits& limits, std::span<const double> resolution,
                 std::span<const double> least_deviation) {
  const WeightedPoints data = within_range(part);
  const Moments observed = moments(data);
  const double size = effective_size(part);
  Frame frame;
  frame.dimension = data.dimension;
  bool free_to_turn = frame.dimension > 1;
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    Range range = range_of(part, j);
    const double deviation = std::sqrt(observed.covariance(j, j));
    frame.centre[j] = observed.mean[j];

    frame.resolution[j] = resolution[j];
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
  if (free_to_turn) turn_to_principal_axes(frame, data, observed.covariance, size);
  return frame;
}

}  // namespace lepski::inline grid
