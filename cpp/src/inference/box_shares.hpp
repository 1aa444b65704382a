// Linear estimates of the probabilities of boxes, with their sampling variance.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inference/undersmoothing.hpp"
#include "lepski/intervals.hpp"

namespace lepski::inline inference {

using Sides = std::vector<Bounds>;

/// How counted rows treat a rounded value: as it was recorded, or as spread over its step.
enum class Rounded : std::uint8_t { recorded, spread };

/// Wilson's interval for the share of the rows in each box. Without noise, `linear` is null and
/// rows are counted. With noise, each row counts for the integral of M over the box.
Intervals share_intervals(const Sample& sample, std::span<const Bounds> bounds,
                          const Estimate& estimate, const Undersmoothing* linear,
                          std::span<const Sides> boxes, double deviations, Rounded rounded);

}  // namespace lepski::inline inference
