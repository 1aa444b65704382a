// Grows a mixture of curves where it falls shortest of the rows.
#pragma once

#include "estimators/automatic/start/line_fit.hpp"

namespace lepski::inline automatic {

/// The model's mixture with one more normal curve, at the greatest excess of rows.
PearsonMixture with_component(const LineModel& model, const BinnedGrid& grid,
                              const LineFitter& fitter);

}  // namespace lepski::inline automatic
