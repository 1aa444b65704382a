// A first guess at a warped cluster, from the higher moments of a normal one's rows.
#pragma once

#include <span>

#include "refinement/normal_mixture.hpp"
#include "refinement/warped.hpp"

namespace lepski {

/// `rows` are the component's at each of the data's points.
WarpedCluster warped_guess(const NormalComponent& component, const MixtureData& data,
                           std::span<const double> rows);

}  // namespace lepski
