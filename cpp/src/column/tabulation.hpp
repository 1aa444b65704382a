// Increasing functions as Transforms.
#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "lepski/transform.hpp"

namespace lepski::inline column {

using ImagesOf = std::function<std::vector<Transform::Image>(std::span<const double>)>;

/// A rise from this latent value that rounding does not lose.
inline double least_rise(double value) { return 4e-16 * std::abs(value) + 1e-100; }

/// Appends knots for `function` from the first of the ascending `seeds` to the last, halving each
/// stretch until the spline's slope is right to a relative `tolerance`.
void tabulate_into(Transform& transform, const ImagesOf& function, std::span<const double> seeds,
                   double tolerance);

/// x -> outer^-1(inner(x)), with the jumps of `inner`. `outer` has none.
Transform undone_by(const Transform& inner, const Transform& outer);

}  // namespace lepski::inline column
