// Filters on a lattice, and changes to masses that keep them positive.
#pragma once

#include <vector>

#include "base/fft.hpp"
#include "estimators/automatic/constants.hpp"
#include "lepski/lattice.hpp"

namespace lepski::inline automatic {

double cell_length(const Lattice& lattice, std::size_t axis);

Coordinates scaled(Coordinates lengths, double factor);

/// The mean over all frequencies of the product of two real half spectra.
double mean_product(const Lattice& lattice, std::vector<double> first,
                    const std::vector<double>& second);

/// The default kernel's transform over the half spectrum. Lengths here are in the data's units,
/// along the lattice's axes.
std::vector<double> kernel_filter(const Lattice& lattice, const Coordinates& bandwidth);

/// The values whose transform is `spectrum`, blurred by a normal law.
std::vector<double> smoothed(const Lattice& lattice, Spectrum spectrum,
                             const Coordinates& deviations);

/// mass + change. Once most of the mass is gone it falls along a hyperbola instead, with
/// the same slope, and so never reaches zero.
inline double changed_positively(double mass, double change) {
  using tuning::knee;
  const double room = (1.0 - knee) * mass;
  return change >= -knee * mass ? mass + change : room * room / (room - change - knee * mass);
}

/// Scales the masses to sum to 1.
void normalise_masses(std::vector<double>& masses);

}  // namespace lepski::inline automatic
