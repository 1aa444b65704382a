// A first guess at a warped cluster, from the higher moments of a normal one's rows.
#pragma once

#include <span>

#include "estimators/automatic/start/warped.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline automatic {

struct WarpedGuess {
  WarpedComponent cluster;
  double gain = 0.0;  ///< About the log-likelihood that its shape will add, for clean rows.
};

/// `rows` are the component's at each of the data's points.
WarpedGuess warped_guess(const NormalComponent& component, const MixtureData& data,
                         std::span<const double> rows);

}  // namespace lepski::inline automatic
