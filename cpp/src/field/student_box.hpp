// The mass of a Student mixture inside a box.
#pragma once

#include <span>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// Exact if the box limits one axis. Otherwise by a fixed quasi-random rule, good to about 1e-5 in
/// two dimensions and 1e-3 in many. The levels of a forest divide its points, each by its `share`
/// of the mass.
double student_box_mass(const StudentMixture& mixture, std::span<const Bounds> box, double share);

}  // namespace lepski::inline field
