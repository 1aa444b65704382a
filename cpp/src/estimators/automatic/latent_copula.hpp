// Where in its latent interval a value that is an atom should be drawn.
#pragma once

#include <span>

#include "column/table.hpp"
#include "estimators/automatic/frames.hpp"

namespace lepski::inline automatic {

/// Redraws `in_atom` given the rest of each row, under a normal copula that is fitted meanwhile by
/// stochastic EM on the rank likelihood (Hoff 2007). Independent draws hide most of the dependence
/// between rare flags from a smooth latent law. The axes need their scores, and the rows no gaps.
void draw_atoms_jointly(Dequantised& drawn, std::span<const Axis> axes);

}  // namespace lepski::inline automatic
