#include "estimators/automatic/smoothing.hpp"

#include <cmath>
#include <numeric>

#include "base/products.hpp"
#include "base/separable.hpp"
#include "base/simd.hpp"
#include "grid/frequencies.hpp"
#include "lepski/kernel.hpp"

namespace lepski::inline automatic {
namespace {

AxisFactors normal_filter(const Lattice& lattice, const Coordinates& deviations) {
  AxisFactors factors;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    factors[j] = axis_frequencies(lattice, j);
    const double cells = deviations[j] / cell_length(lattice, j);
    for (double& factor : factors[j]) {
      const double exponent = 0.5 * cells * cells * factor * factor;
      factor = exponent < 40.0 ? simd_exp(-exponent) : 0.0;
    }
  }
  return factors;
}

}  // namespace

double cell_length(const Lattice& lattice, std::size_t axis) {
  const Coordinates& step = lattice.steps[axis];
  return std::hypot(step[0], step[1], step[2]);
}

double mean_product(const Lattice& lattice, std::vector<double> first,
                    const std::vector<double>& second) {
  multiply_separable(first, half_shape(lattice), parseval_weights(lattice));
  return dot(first, second) / static_cast<double>(lattice.size());
}

std::vector<double> kernel_filter(const Lattice& lattice, const Coordinates& bandwidth) {
  const Shape half = half_shape(lattice);
  AxisFactors factors;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    factors[j] =
        Kernel{}.filter(axis_frequencies(lattice, j), bandwidth[j] / cell_length(lattice, j));
  }
  std::vector<double> filter(half[0] * half[1] * half[2], 1.0);
  multiply_separable(filter, half, factors);
  return filter;
}

Coordinates scaled(Coordinates lengths, double factor) {
  for (double& length : lengths) length *= factor;
  return lengths;
}

std::vector<double> smoothed(const Lattice& lattice, Spectrum spectrum,
                             const Coordinates& deviations) {
  multiply_separable(spectrum, half_shape(lattice), normal_filter(lattice, deviations));
  return inverse_fft(lattice, std::move(spectrum));
}

void normalise_masses(std::vector<double>& masses) {
  const double scale = 1.0 / std::reduce(masses.begin(), masses.end());
  for (double& mass : masses) mass *= scale;
}

}  // namespace lepski::inline automatic
