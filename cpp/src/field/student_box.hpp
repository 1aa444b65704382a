// The mass of a Student mixture inside a box.
#pragma once

#include <span>

#include "lepski/field.hpp"

namespace lepski::inline field {

/// Exact if the box limits one axis. Otherwise by a fixed quasi-random rule, good to about 1e-5 in
/// two dimensions and 1e-3 in many.
double student_box_mass(const StudentMixture& mixture, std::span<const Bounds> box);

}  // namespace lepski::inline field
