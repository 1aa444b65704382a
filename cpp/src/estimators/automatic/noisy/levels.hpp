// The law of the subjects' levels, from means whose error depends on the level.
#pragma once

#include <span>

#include "estimators/automatic/noisy/point_masses.hpp"

namespace lepski::inline automatic {

/// Whether each row is a mean with nothing on it but a LevelError.
bool has_level_errors(const Sample& sample);

/// What the rows are worth, given that the law of their error is only approximate. A full count
/// would explain its faults by false modes.
double trusted_size(const Sample& sample);

/// The shares of the `atoms`, and the rest of the law as exact rows at evenly spaced quantiles.
PointMasses law_of_levels(const Sample& sample, std::span<const double> atoms,
                          const Bounds& bounds);

}  // namespace lepski::inline automatic
