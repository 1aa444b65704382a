// The Gaussian kernel estimate within bounds.
#pragma once

#include <span>

#include "lepski/field.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline direct {

/// Of mass 1, with these standard deviations. What each kernel loses over a limit is reflected
/// back, one axis at a time, and the kernel then keeps its weight exactly.
Field gaussian_kernels(WeightedPoints data, std::span<const double> widths,
                       std::span<const Bounds> bounds);

}  // namespace lepski::inline direct
