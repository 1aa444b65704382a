// Writes the inverse of the noise's transform as a short sum of products over the axes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/fft.hpp"
#include "lepski/noise.hpp"

namespace lepski::inline field {

/// D at frequencies that lie on one axis.
Spectrum transform_along(const Noise& noise, std::size_t axis, std::span<const double> frequencies);

/// How far from the origin the noise typically moves a row, along one axis.
double noise_extent(const Noise& noise, std::size_t axis);

/// Empty when D is a product over the axes, so that 1/D is too. Otherwise, when only some rows
/// carry noise whose own transform phi is a product, the c_k of 1/D = sum_k c_k phi^k to a relative
/// `wanted_error`, or to 0.001 if rounding allows no better. Nothing when neither form exists.
std::optional<std::vector<double>> expand_inverse(const Noise& noise, double wanted_error);

}  // namespace lepski::inline field
