// From values at a lattice's nodes to a patch.
#pragma once

#include <vector>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// The position of the nodes from `begin` to `end`, row-major.
std::vector<double> node_points(const Lattice& lattice, std::size_t begin, std::size_t end);

/// The spline through `values`, which are taken to be zero past the lattice.
Patch interpolating_patch(const Lattice& lattice, std::vector<double> values);

}  // namespace lepski::inline field
