// Noise as the caller gives it.
#pragma once

#include <cstddef>
#include <vector>

#include "lepski/noise.hpp"

namespace lepski::inline noise {

/// Refuses an impossible alpha, and noise on the wrong number of axes.
void check_noise(const Noise& noise, std::size_t dimension);

/// Refuses a law that error bars cannot have.
void check_law_of_bars(Law law);

/// Independent normal, Laplace or uniform errors with these standard deviations.
Noise noise_with_sd(Law law, std::vector<double> sd);

}  // namespace lepski::inline noise
