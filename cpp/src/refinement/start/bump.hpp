// Grows a mixture of curves where it falls shortest of the rows.
#pragma once

#include "refinement/start/line_fit.hpp"

namespace lepski {

/// The model's mixture with one more normal curve, at the greatest excess of rows.
PearsonMixture with_bump(const LineModel& model, const Canvas& canvas, const LineFitter& fitter);

}  // namespace lepski
