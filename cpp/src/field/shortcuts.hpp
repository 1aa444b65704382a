// Heavy tails leave many overlapping pieces, all of which count at the densest points. A shortcut
// is one spline that stands for their sum there.
#pragma once

#include <vector>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// Whether a field has enough pieces to gain from shortcuts.
bool wants_shortcuts(const Field& field);

/// For a non-negative field, in the order in which to try them. Where one is positive, it is the
/// field's value to a relative 1e-5 or so. Wherever it could not match that, it is NaN or zero.
std::vector<Patch> shortcuts_for(const Field& field);

}  // namespace lepski::inline field
