// The loss of every global rule.
#pragma once

#include <span>

namespace lepski::inline select {

/// (sum_i weights[i] |values[i]|^p)^(1/p), without overflow. Empty weights are ones.
double lp_norm(std::span<const double> values, std::span<const double> weights, double p);

/// The same for first - second, with unit weights. `second` may be the longer.
double lp_distance(std::span<const double> first, std::span<const double> second, double p);

}  // namespace lepski::inline select
