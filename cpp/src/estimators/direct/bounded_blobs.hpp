// Plain normal kernels, and how they are kept inside bounds.
#pragma once

#include <span>

#include "lepski/field.hpp"
#include "lepski/sample.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline direct {

/// The Gaussian kernel estimate, of mass 1, with these standard deviations.
Field gaussian_kernels(WeightedPoints data, std::span<const double> widths);

/// `bounds` without the limits that lie far beyond every row; empty if none is left. With a
/// periodic axis, all are kept.
std::vector<Bounds> active_bounds(const Sample& sample, std::vector<Bounds> bounds);

/// Gives the field these bounds. What each kernel loses over a limit is reflected back, one axis at
/// a time, and the kernel then keeps its weight exactly. No factor may couple a bounded axis to
/// another.
Field within_bounds(Field field, std::span<const Bounds> bounds);

}  // namespace lepski::inline direct
