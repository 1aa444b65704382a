// Keeps normal blobs inside bounds.
#pragma once

#include <span>

#include "lepski/field.hpp"

namespace lepski {

/// Gives the field these bounds. What each blob loses over a limit is reflected back, one axis at a
/// time, and the blob then keeps its weight exactly. Factors must be diagonal if there are bounds.
Field within_bounds(Field field, std::span<const Bounds> bounds);

}  // namespace lepski
