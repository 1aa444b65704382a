// The mass of a field inside a box.
#pragma once

#include <span>
#include <vector>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// Exact for aligned patches and diagonal kernels. Tilted pieces that straddle an edge or a corner
/// of the box are integrated on a fixed quasi-random sequence.
double box_mass(const Field& field, std::span<const Bounds> box);

/// A side of a box as plain intervals: one, or two where an arc crosses the periodic cut.
std::vector<Bounds> unwrapped(const Bounds& side, const Bounds& bounds);

}  // namespace lepski::inline field
