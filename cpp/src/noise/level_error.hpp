// The law of a mean of readings, given their level.
#pragma once

#include <span>
#include <vector>

#include "lepski/noise.hpp"

namespace lepski::inline noise {

/// The chance that the mean is at most each edge, none of which is negative. The sum of the
/// positive readings is given a relative error of at least `blur`.
std::vector<double> chances_below(const LevelError& error, double level,
                                  std::span<const double> edges, double blur);

/// The logarithm of the chance that the mean is zero, or of its density at a positive value.
double log_chance(const LevelError& error, double level, double mean);

}  // namespace lepski::inline noise
