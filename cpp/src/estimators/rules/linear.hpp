// The estimate at one given bandwidth, and its variance, in one to three dimensions.
#pragma once

#include <span>

#include "grid/target.hpp"
#include "lepski/estimate.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline rules {

/// The deconvolution kernel estimate sum_i w_i M_h(Z_i - x) / sum_i w_i, where
/// F[M_h](t) = F[K](th) / D(-t), reflected at the bounds. Dense regions get patches, however
/// far apart they lie, and isolated rows get a direct sum. Noise must be centred.
Surface linear_estimate(const Sample& sample, const Target& target,
                        std::span<const double> bandwidth);

/// sum_i w_i^2 M_h(Z_i - x)^2 / (sum_i w_i)^2, which bounds the variance of `linear_estimate`. It
/// may dip a little below zero. It leaves out the isolated rows, whose share is about the square of
/// their direct sum. Noise must be centred.
Field linear_variance(const Sample& sample, const Target& target,
                      std::span<const double> bandwidth);

}  // namespace lepski::inline rules
