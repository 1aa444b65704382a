#include "estimators/automatic/wiener_shrinkage.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/products.hpp"
#include "estimators/automatic/constants.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"

namespace lepski::inline automatic {
namespace {

Lattice band_lattice(const Lattice& lattice, const Coordinates& finer) {
  // The passband ends at 1.3 / h, and the window keeps only the low frequencies of its square.
  const double nodes_per_bandwidth = 0.56;
  Shape shape = lattice.shape;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const double bandwidths = static_cast<double>(shape[j]) * cell_length(lattice, j) / finer[j];
    shape[j] = std::min(
        shape[j], fast_length(static_cast<std::size_t>(nodes_per_bandwidth * bandwidths + 4.001)));
  }
  return with_shape(lattice, shape);
}

/// Moves the origin by half the difference of the two lattices' cells, or back. A band's nodes then
/// sit in the middle of their cells, as the binned grid's do, and mirrored rows give the mirrored
/// fit.
void shift(Spectrum& spectrum, const Lattice& band, const Lattice& grid, double direction) {
  for (std::size_t axis = 0; axis < band.dimension; ++axis) {
    const double cells =
        0.5 * direction *
        (1.0 - static_cast<double>(band.shape[axis]) / static_cast<double>(grid.shape[axis]));
    const std::vector<double> frequencies = axis_frequencies(band, axis);
    Spectrum turns(frequencies.size());
    std::ranges::transform(frequencies, turns.begin(),
                           [&](double omega) { return std::polar(1.0, omega * cells); });
    multiply_along(spectrum, half_shape(band), axis, turns);
  }
}

Spectrum onto_band(const Spectrum& spectrum, const Lattice& grid, const Lattice& band) {
  Spectrum result = resampled(spectrum, grid, band);
  shift(result, band, grid, 1.0);
  return result;
}

}  // namespace

Spectrum BandValues::on_grid(std::span<const double> function, const Lattice& grid) const {
  Spectrum spectrum = forward_fft(lattice, function);
  shift(spectrum, lattice, grid, -1.0);
  return resampled(spectrum, lattice, grid);
}

std::vector<double> BandValues::energy(const Coordinates& window) const {
  std::vector<double> squares(values.size());
  std::ranges::transform(values, squares.begin(), [](double value) { return value * value; });
  return smoothed(lattice, forward_fft(lattice, squares), window);
}

BandValues band_of(const Spectrum& spectrum, const std::vector<double>& gain,
                   const Lattice& lattice, const Levels& levels) {
  BandValues band{.lattice = band_lattice(lattice, levels.finer), .values = {}};
  std::vector<double> filter = kernel_filter(band.lattice, levels.finer);
  const std::vector<double> below = kernel_filter(band.lattice, levels.coarser);
  Spectrum filtered = onto_band(spectrum, lattice, band.lattice);
  std::vector<double> variances = resampled(gain, lattice, band.lattice);
  for (std::size_t i = 0; i < filtered.size(); ++i) {
    filter[i] -= below[i];
    filtered[i] *= filter[i];
    variances[i] *= filter[i] * filter[i];
  }
  band.values = inverse_fft(band.lattice, std::move(filtered));
  const std::vector<double> ones(variances.size(), 1.0);
  band.unit_variance = mean_product(band.lattice, variances, ones);
  band.square_variance = mean_product(band.lattice, variances, variances);
  band.inflation = band.unit_variance / (mean_product(band.lattice, filter, filter) + 1e-300);
  return band;
}

Spectrum shrunk_band(const Residual& residual, const BinnedGrid& grid, const Levels& levels,
                     Thresholds thresholds, const tuning::Refinement& constants, double& trace) {
  BandValues band = band_of(residual.spectrum, residual.gain, grid.lattice, levels);
  if (!(band.unit_variance > 1e-12)) return {};
  const Lattice& lattice = band.lattice;
  // A false alarm costs more where the noise inflates the variance, so it must be rarer.
  const double multiplier =
      1.0 + constants.noise_multiplier * std::log(std::max(band.inflation, 1.0));

  // The band's whole energy is a sum of about `freedom` independent squares.
  const double roughness = residual.roughness * static_cast<double>(grid.lattice.size()) /
                           static_cast<double>(lattice.size());
  const double freedom =
      band.unit_variance * band.unit_variance / (band.square_variance * roughness);
  const double deviation = std::sqrt(2.0 / freedom) + 1.0 / freedom;
  const double majorant =
      band.unit_variance / grid.observed.size * (1.0 + multiplier * thresholds.global * deviation);
  const double global_excess = std::max(0.0, dot(band.values, band.values) - majorant);

  // The band's own kernel spreads a row's variance over about 1.2 bandwidths.
  const std::vector<double> counts =
      smoothed(lattice, onto_band(residual.variance, grid.lattice, lattice),
               scaled(levels.finer, std::hypot(constants.window, 1.2)));
  const std::vector<double> energy = band.energy(scaled(levels.finer, constants.window));
  // Far from the rows both are only ringing, which must not pass for a signal.
  const double least_count = 1e-4 * std::ranges::max(counts);
  // A start errs in proportion to the density, while the sampling error goes as its root. So the
  // excess that the band has as a whole is put where the rows are, and any local excess is added.
  const double excess_per_square = global_excess / dot(counts, counts);
  double kept = 0.0;
  const double rows_per_count = grid.observed.size * grid.observed.size;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double variance = band.unit_variance * std::max(counts[i], least_count);
    const double signal = std::max(0.0, energy[i] - multiplier * thresholds.local * variance) +
                          excess_per_square * counts[i] * counts[i];
    band.values[i] *= signal / (signal + variance);
    kept += signal;
    // Where there are no rows, the band has nothing to overfit.
    const double rows = counts[i] * rows_per_count;
    trace += signal / (signal + variance) * std::min(band.unit_variance, std::max(rows, 0.0));
  }
  if (kept == 0.0) return {};
  return band.on_grid(band.values, grid.lattice);
}

}  // namespace lepski::inline automatic
