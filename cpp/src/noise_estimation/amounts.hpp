// Repeated readings of an amount: never negative, perhaps often zero, and with an error that
// changes with the level.
#pragma once

#include <optional>
#include <span>

#include "noise_estimation/variance_function.hpp"

namespace lepski::inline noise_estimation {

/// Laws that carry a LevelError, fitted by moments. Nothing if a reading is negative, or if none is
/// zero and the errors are so small beside the range of the levels that error bars describe them.
std::optional<RowNoise> noise_of_amounts(std::span<const Subject> subjects);

}  // namespace lepski::inline noise_estimation
