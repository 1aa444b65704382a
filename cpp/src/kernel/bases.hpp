// The base w of a kernel, before the order-s construction is applied to it.
#pragma once

#include "lepski/kernel.hpp"

namespace lepski::inline kernel {

double base_transform(const Kernel& kernel, double frequency);
double base_derivative(const Kernel& kernel, double position, int times);
double base_cutoff(const Kernel& kernel, double tolerance);
double base_reach(const Kernel& kernel, double tolerance);
double base_decay(const Kernel& kernel);

/// C(count, chosen).
double binomial(int count, int chosen);

}  // namespace lepski::inline kernel
