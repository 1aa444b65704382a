// Between a cubic spline's coefficients and its values at the nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "lepski/field.hpp"

namespace lepski::inline grid {

/// What the values are taken to be past the ends of the lattice.
enum class Ends : std::uint8_t { zero, periodic };

/// The spline through `values`.
Patch interpolating_patch(const Lattice& lattice, std::vector<double> values,
                          Ends ends = Ends::zero);

/// The coefficients filtered by (1, 4, 1) / 6 along each axis, with periodic ends.
std::vector<double> node_values(const Patch& patch);

}  // namespace lepski::inline grid
