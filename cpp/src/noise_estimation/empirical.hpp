// The characteristic function of some draws, kept only where it stands clear of its own error.
#pragma once

#include <complex>
#include <vector>

#include "lepski/noise.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline noise_estimation {

/// Standardised draws of a noise.
struct Draws {
  WeightedPoints data;  ///< Its weights add up to 1.
  double count = 0.0;   ///< How many independent draws they are worth.
  bool paired = false;  ///< Each is half the difference of two errors, so the law is symmetric.
};

/// At the `leading_nodes` of `layout`.
std::vector<std::complex<double>> empirical_transform(const Draws& draws,
                                                      const TransformTable& layout);

/// At the same nodes, the share of the difference `empirical - smooth` that is not put down to
/// sampling error: from 0 to 1.
std::vector<double> departure_shares(const Draws& draws, const TransformTable& layout,
                                     const std::vector<std::complex<double>>& empirical,
                                     const std::vector<std::complex<double>>& smooth);

/// The law of `data`'s rows, which are worth `count` independent draws.
Noise estimate_law(const WeightedPoints& data, double count, bool paired);

}  // namespace lepski::inline noise_estimation
