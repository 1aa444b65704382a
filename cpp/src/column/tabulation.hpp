// Increasing functions as Transforms.
#pragma once

#include <functional>
#include <span>

#include "lepski/transform.hpp"

namespace lepski::inline column {

/// Appends knots for `function` from the first of the ascending `seeds` to the last, halving each
/// stretch until the spline's slope is right to a relative `tolerance`.
void tabulate_into(Transform& transform, const std::function<Transform::Image(double)>& function,
                   std::span<const double> seeds, double tolerance);

/// x -> outer^-1(inner(x)), with the jumps of `inner`. `outer` has none.
Transform undone_by(const Transform& inner, const Transform& outer);

}  // namespace lepski::inline column
