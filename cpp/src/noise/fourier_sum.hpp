// Fourier sums over scattered points, at scattered frequencies, on one axis.
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace lepski::inline noise {

/// sum_k amounts[k] exp(i t points[k]) at each frequency t.
std::vector<std::complex<double>> fourier_sum(std::span<const double> points,
                                              std::span<const double> amounts,
                                              std::span<const double> frequencies);

/// The same with amounts[k] spread evenly from edges[k] to edges[k + 1].
std::vector<std::complex<double>> histogram_transform(std::span<const double> edges,
                                                      std::span<const double> amounts,
                                                      std::span<const double> frequencies);

}  // namespace lepski::inline noise
