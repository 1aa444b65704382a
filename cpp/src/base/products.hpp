// Inner products of long rows, which give gradients and information matrices.
#pragma once

#include <span>

#include "lepski/matrix.hpp"

namespace lepski::inline base {

/// products(p, q) += sum_i weights[i] rows[p][i] rows[q][i], for q <= p. The rows lie end to end,
/// and are as long as `weights`.
void add_weighted_products(const double* rows, std::span<const double> weights, Matrix& products);

double dot(std::span<const double> first, std::span<const double> second);

}  // namespace lepski::inline base
