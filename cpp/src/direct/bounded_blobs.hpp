// Plain normal blobs, and how they are kept inside bounds.
#pragma once

#include <span>

#include "lepski/cloud.hpp"
#include "lepski/field.hpp"

namespace lepski {

/// The Gaussian kernel estimate, of mass 1, with these standard deviations.
Field gaussian_blobs(Cloud cloud, std::span<const double> widths);

/// Gives the field these bounds. What each blob loses over a limit is reflected back, one axis at a
/// time, and the blob then keeps its weight exactly. Factors must be diagonal if there are bounds.
Field within_bounds(Field field, std::span<const Bounds> bounds);

}  // namespace lepski
