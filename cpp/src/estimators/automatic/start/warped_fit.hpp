// Fits a mixture of warped clusters by quasi-Newton steps.
#pragma once

#include "estimators/automatic/start/warped.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline automatic {

/// Moves `mixture` to a nearby posterior mode, and returns the log-likelihood less the shapes'
/// prior energy. It gives up early on a mixture that will clearly stay below `to_beat`.
double fit_warped(WarpedMixture& mixture, const MixtureData& data, const MixtureSettings& settings,
                  double to_beat);

}  // namespace lepski::inline automatic
