// Whether a kernel is smooth enough to undo some noise and to be differentiated.
#pragma once

#include <span>

#include "lepski/kernel.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// Throws std::invalid_argument unless t^order F[K](t) / D(t) is integrable along every axis, which
/// is what keeps M_h bounded (Lepski-Willer, Assumption 6). `order` may be empty.
void require_smooth_kernel(const Kernel& kernel, const Sample& sample, std::span<const int> order);

}  // namespace lepski
