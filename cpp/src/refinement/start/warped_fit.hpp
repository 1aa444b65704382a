// Fits a mixture of warped clusters by quasi-Newton steps.
#pragma once

#include "refinement/start/normal_mixture.hpp"
#include "refinement/start/warped.hpp"

namespace lepski {

/// Moves `mixture` to a nearby posterior mode, and returns the log-likelihood less the shapes'
/// prior energy. It gives up early on a mixture that will clearly stay below `to_beat`.
double fit_warped(WarpedMixture& mixture, const MixtureData& data, const MixtureSettings& settings,
                  double to_beat);

}  // namespace lepski
