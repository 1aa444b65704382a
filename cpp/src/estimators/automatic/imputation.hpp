// Completes rows that have gaps, so that every later stage can take them as they are.
#pragma once

#include <vector>

#include "estimators/automatic/calibrated.hpp"
#include "lepski/bounds.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline automatic {

/// Forests are grown on the likelihood of the observed cells, which is the right one when the gaps
/// depend only on those (Rubin 1976). Each NaN is then drawn from its law given the rest of its
/// row, with its group's noise, and recorded as its column's other values were.
///
/// The points are row for row, and each has an observed cell. Their range is left as it was.
Sample imputed(const Sample& sample, const std::vector<Bounds>& bounds,
               const tuning::Refinement& constants);

}  // namespace lepski::inline automatic
