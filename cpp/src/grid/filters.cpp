#include "grid/filters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/products.hpp"
#include "base/simd.hpp"
#include "grid/frequencies.hpp"

namespace lepski::inline grid {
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

AxisFactors kernel_factors(const Lattice& lattice, const Kernel& kernel,
                           std::span<const double> bandwidth) {
  AxisFactors factors;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    factors[j] =
        kernel.filter(axis_frequencies(lattice, j), bandwidth[j] / cell_length(lattice, j));
  }
  return factors;
}

std::vector<double> kernel_filter(const Lattice& lattice, std::span<const double> bandwidth,
                                  const Kernel& kernel) {
  const Shape half = half_shape(lattice);
  std::vector<double> filter(half[0] * half[1] * half[2], 1.0);
  multiply_separable(filter, half, kernel_factors(lattice, kernel, bandwidth));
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

std::vector<double> power_of(const Spectrum& spectrum) {
  std::vector<double> power(spectrum.size());
  std::ranges::transform(spectrum, power.begin(), [](Complex z) { return std::norm(z); });
  return power;
}

double spectrum_sum(const Lattice& lattice, std::vector<double> values) {
  multiply_separable(values, half_shape(lattice), parseval_weights(lattice));
  return std::reduce(values.begin(), values.end());
}

double mean_product(const Lattice& lattice, std::vector<double> first,
                    const std::vector<double>& second) {
  multiply_separable(first, half_shape(lattice), parseval_weights(lattice));
  return dot(first, second) / static_cast<double>(lattice.size());
}

double filtered_energy(const Lattice& lattice, std::vector<double> values,
                       const AxisFactors& filter) {
  multiply_separable(values, half_shape(lattice), filter);
  multiply_separable(values, half_shape(lattice), filter);
  return spectrum_sum(lattice, std::move(values)) /
         (lattice.cell_volume() * static_cast<double>(lattice.size()));
}

}  // namespace lepski::inline grid
