// Takes the boundaries out of clean rows, which clusters could mimic only with many narrow pieces.
#pragma once

#include "estimators/automatic/calibrated.hpp"
#include "estimators/automatic/start/render.hpp"

namespace lepski::inline automatic {

struct Unbounded {
  Sample rows;
  Frame frame;
  NodeGrid nodes;  ///< The binned grid's, carried through the same map.
};

/// Whether there is a boundary to take out. Noise would not pass through the map unchanged.
bool has_clean_boundary(const BinnedGrid& grid);

/// Replaces each bounded axis by the normal scores of its fitted marginal, at the frame's centre
/// and scale. Uniform and exponential axes become normal ones. On bounded pairs that takes 10% to
/// 50% off the squared error, and most of it off a slope's.
Unbounded without_boundaries(const Sample& part, const BinnedGrid& grid,
                             const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
