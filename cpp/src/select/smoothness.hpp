// How smooth a kernel is, and how much it smooths.
#pragma once

#include <span>

#include "lepski/kernel.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline select {

/// Throws std::invalid_argument unless t^order F[K](t) / D(t) is integrable along every axis, which
/// is what keeps M_h bounded (Lepski-Willer, Assumption 6). `order` may be empty.
void require_smooth_kernel(const Kernel& kernel, const Sample& sample, std::span<const int> order);

/// The standard deviation of the Gaussian kernel that smooths as `kernel` does at bandwidth 1.
double gaussian_equivalent(const Kernel& kernel);

}  // namespace lepski::inline select
