// The default estimate of one part of a sample, on one lattice.
#pragma once

#include <span>

#include "lepski/field.hpp"
#include "lepski/selection.hpp"
#include "refinement/canvas.hpp"
#include "tuning/refinement.hpp"

namespace lepski {

struct PartFit {
  Patch patch;
  Selection selection;  ///< Of the global rule, whose bandwidth centres the ladder.
};

/// The patch has this `mass`, and is differentiated if `order` is not empty.
PartFit fit_part(const Sample& part, const Frame& frame, double mass, std::span<const int> order,
                 const tuning::Refinement& constants);

}  // namespace lepski
