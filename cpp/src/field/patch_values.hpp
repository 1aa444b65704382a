// Reads values off one patch.
#pragma once

#include <span>
#include <vector>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// Adds the patch's value at each row-major point to `sums`. Points that are not finite add zero.
void add_patch_values(const Patch& patch, std::span<const double> points, std::span<double> sums);

/// The same on the product of `axes`, row-major, for an aligned patch.
void add_patch_grid(const Patch& patch, std::span<const std::vector<double>> axes,
                    std::span<double> sums);

}  // namespace lepski::inline field
