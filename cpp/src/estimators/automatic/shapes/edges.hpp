// Finds jumps at the edge of the support.
#pragma once

#include <span>
#include <vector>

#include "grid/frame.hpp"
#include "lepski/sample.hpp"
#include "sample/rounding.hpp"

namespace lepski::inline automatic {

/// The user's bounds, tightened to any jump at which a marginal density of clean rows starts or
/// ends.
Limits limits_of(const Sample& part, const Rounding& rounding, std::span<const Bounds> bounds);

/// Records in `edges` the limits that lie at the ends of the whole sample and are not the user's
/// own.
void report_edges(const Limits& limits, const Sample& whole, std::span<const Bounds> bounds,
                  std::vector<Bounds>& edges);

}  // namespace lepski::inline automatic
