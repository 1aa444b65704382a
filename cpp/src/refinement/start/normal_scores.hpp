// Takes the walls out of clean rows, which clusters could mimic only with many narrow pieces.
#pragma once

#include "refinement/start/render.hpp"
#include "tuning/refinement.hpp"

namespace lepski {

struct Unwalled {
  Sample rows;
  Frame frame;
  NodeGrid nodes;  ///< The canvas's, carried through the same map.
};

/// Whether there is a wall to take out. Noise would not pass through the map unchanged.
bool has_clean_wall(const Canvas& canvas);

/// Replaces each walled axis by the normal scores of its fitted marginal, at the frame's centre and
/// scale. Uniform and exponential axes become normal ones.
Unwalled without_walls(const Sample& part, const Canvas& canvas,
                       const tuning::Refinement& constants);

}  // namespace lepski
