// The share of exact rows in a box, which needs no smoothing and has no bias.
#pragma once

#include <cstdint>
#include <span>

#include "inference/error_model.hpp"

namespace lepski::inline inference {

/// How many rows are worth one independent draw, as in a chain or a bootstrap sample. A row is
/// repeated whole, so the column with the fewest copies tells.
double copies_in(const Sample& sample, std::span<const Bounds> bounds);

/// How a rounded value is counted: as it was recorded, or as spread over its step.
enum class Rounded : std::uint8_t { recorded, spread };

Share counted_share(const Sample& sample, const Batches& batches, const FittedLaw& law,
                    const Estimate& estimate, std::span<const Bounds> box, Rounded rounded);

/// Wilson's (1927) interval, with the share's own variance in place of the binomial one. Dependent
/// rows count for fewer, as in Korn and Graubard (1998).
Bounds wilson_interval(const Share& share, double size, double deviations);

}  // namespace lepski::inline inference
