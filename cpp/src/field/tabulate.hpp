// The points at which a function is tabulated on a lattice.
#pragma once

#include <vector>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// The position of the nodes from `begin` to `end`, row-major.
std::vector<double> node_points(const Lattice& lattice, std::size_t begin, std::size_t end);

}  // namespace lepski::inline field
