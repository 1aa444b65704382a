// The modes of a law.
#pragma once

#include <vector>

#include "field/climb.hpp"
#include "law/law.hpp"

namespace lepski::inline law {

/// The peaks of `heights` whose hills hold at least `min_share` of the mass, row-major and highest
/// first. A discrete axis counts as its levels side by side.
std::vector<double> find_modes(const FittedLaw& law, const Heights& heights, double min_share);

}  // namespace lepski::inline law
