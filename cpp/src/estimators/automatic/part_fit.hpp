// The default estimate of one part of a sample, on one lattice.
#pragma once

#include <span>
#include <utility>

#include "estimators/automatic/calibrated.hpp"
#include "estimators/automatic/plan.hpp"
#include "lepski/field.hpp"

namespace lepski::inline automatic {

/// Effective numbers of parameters.
struct Freedom {
  double start = 0.0, correction = 0.0;
};

/// The patch has this `mass`, and is differentiated if `order` is not empty.
std::pair<Patch, Freedom> fit_part(const Part& part, double mass, std::span<const int> order,
                                   const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
