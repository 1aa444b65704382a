// The far tails of an ordinary Gaussian kernel estimate, which its lattice does not hold.
#pragma once

#include <span>

#include "lepski/bounds.hpp"
#include "lepski/sample.hpp"

namespace lepski::inline field {

/// `logs` holds the logarithm of the tabulated estimate at row-major points. Wherever that is below
/// a fifth of one row's kernel, it becomes log sum_i w_i N(x; Z_i, diag(h^2)) / sum_i w_i, with the
/// rows reflected at the bounds. Each such point costs a sum over the rows, which have no noise.
void sum_gaussian_tails(const Sample& sample, std::span<const double> bandwidth,
                        std::span<const Bounds> bounds, std::span<const double> points,
                        std::span<double> logs);

}  // namespace lepski::inline field
