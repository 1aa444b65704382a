// The local maxima of a density.
#pragma once

#include <vector>

#include "field/climb.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

/// The peaks of `heights` whose hills hold at least `min_share` of mass, row-major and highest
/// first. `field` says where the mass is, and on what scale the function varies.
std::vector<double> find_modes(const Field& field, const Heights& heights, double min_share);

}  // namespace lepski::inline field
