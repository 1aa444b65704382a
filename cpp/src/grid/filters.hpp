// Filters on a lattice's half spectrum, and integrals over it by Parseval's identity. Lengths are
// in the data's units, along the lattice's axes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/fft.hpp"
#include "base/separable.hpp"
#include "lepski/kernel.hpp"
#include "lepski/lattice.hpp"

namespace lepski::inline grid {

double cell_length(const Lattice& lattice, std::size_t axis);

Coordinates scaled(Coordinates lengths, double factor);

/// F[K](t h) along each axis.
AxisFactors kernel_factors(const Lattice& lattice, const Kernel& kernel,
                           std::span<const double> bandwidth);

/// Their product at every frequency.
std::vector<double> kernel_filter(const Lattice& lattice, std::span<const double> bandwidth,
                                  const Kernel& kernel = {});

/// The values whose transform is `spectrum`, convolved with a normal law.
std::vector<double> smoothed(const Lattice& lattice, Spectrum spectrum,
                             const Coordinates& deviations);

/// |z|^2 for each entry.
std::vector<double> power_of(const Spectrum& spectrum);

/// The sum of a real, even function over the whole spectrum, from its half.
double spectrum_sum(const Lattice& lattice, std::vector<double> values);

/// The mean over the whole spectrum of the product of two such functions.
double mean_product(const Lattice& lattice, std::vector<double> first,
                    const std::vector<double>& second);

/// (2 pi)^-d int values(t) filter(t)^2 dt. With |F[f]|^2 as the values, it is ||K_h * f||_2^2.
double filtered_energy(const Lattice& lattice, std::vector<double> values,
                       const AxisFactors& filter);

}  // namespace lepski::inline grid
