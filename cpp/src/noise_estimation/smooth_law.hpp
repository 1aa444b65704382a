// The smooth law that an empirical characteristic function falls back on.
#pragma once

#include <complex>
#include <span>

#include "lepski/noise.hpp"

namespace lepski::inline noise_estimation {

/// The best fit among a catalogue of laws on one axis, each at any scale and place. `values` is
/// the empirical transform of `draws` standardised draws at ascending positive `frequencies`.
/// With `paired`, each draw is the mean of two errors of one symmetric law.
Noise fit_smooth_law(std::span<const double> frequencies,
                     std::span<const std::complex<double>> values, double draws, bool paired);

}  // namespace lepski::inline noise_estimation
