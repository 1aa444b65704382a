// Turns a direct sum into pieces that can be integrated and sampled.
#pragma once

#include "lepski/direct_sum.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

/// Adds a signed patch where one lattice resolves the sum. Rows that lie beyond it, or all rows
/// past three dimensions, become kernels as high as the kernel.
void add_direct_sum(Field& field, const DirectSum& sum);

}  // namespace lepski::inline field
