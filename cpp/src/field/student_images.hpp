// A Student mixture on a periodic axis is wrapped: the sum of its images, whole periods apart.
#pragma once

#include <span>

#include "lepski/bounds.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

/// A plain mixture that equals the wrapped one inside the periodic `bounds`, to a ten-thousandth of
/// each component's peak. Other bounds are ignored, and there may be none.
StudentMixture images_of(StudentMixture mixture, std::span<const Bounds> bounds);

/// Whether the field has mixtures and a periodic axis.
bool has_images(const Field& field);

}  // namespace lepski::inline field
