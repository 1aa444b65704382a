// Finds jumps at the edge of the support.
#pragma once

#include "lepski/sample.hpp"
#include "refinement/canvas.hpp"
#include "spectrum/rounding.hpp"

namespace lepski {

/// Where each marginal density of clean rows starts or ends with a jump; infinite elsewhere.
Limits find_edges(const Sample& part, const Rounding& rounding);

}  // namespace lepski
