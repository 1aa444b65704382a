#include "estimators/automatic/shrinkage.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/positivity.hpp"
#include "grid/filters.hpp"

namespace lepski::inline automatic {

std::vector<double> hedged(Start start, const BinnedGrid& grid, const Coordinates& bandwidth,
                           const tuning::Refinement& constants) {
  const Lattice& lattice = grid.lattice;
  std::vector<double>& masses = start.masses;
  const double parameters =
      start.parameters - constants.free_parameters *
                             static_cast<double>(lattice.dimension * (lattice.dimension + 3)) / 4.0;
  if (parameters <= 0.0) return std::move(masses);
  const std::vector<double> filter = kernel_filter(lattice, bandwidth);
  std::vector<double> gain = variance_gain(grid.observed);
  Spectrum spectrum = deconvolved(grid.observed);

  for (std::size_t i = 0; i < spectrum.size(); ++i) {
    spectrum[i] *= filter[i];
    gain[i] *= filter[i];
  }
  const double inflation = grid.noisy() ? mean_product(lattice, std::move(gain), filter) /
                                              mean_product(lattice, filter, filter)
                                        : 1.0;
  std::vector<double> difference = inverse_fft(lattice, std::move(spectrum));
  grid.fold(difference);
  std::vector<double> squares(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    difference[i] -= masses[i];
    squares[i] = difference[i] * difference[i];
  }
  const std::vector<double> apart =
      smoothed(lattice, forward_fft(lattice, squares), scaled(bandwidth, constants.window));
  // Each parameter adds about the density's own square, over n, to the variance.
  const double scale = constants.hedge * parameters * inflation / grid.observed.size;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const double variance = scale * masses[i] * masses[i];
    const double share = constants.most_hedge * variance /
                         (variance + constants.most_hedge * std::abs(apart[i]) + 1e-300);
    masses[i] = changed_positively(masses[i], share * difference[i]);
  }
  normalise_masses(masses);
  return std::move(masses);
}

std::vector<double> widened(std::vector<double> masses, const BinnedGrid& grid,
                            const Coordinates& bandwidth, const tuning::Refinement& constants) {
  const double rows = constants.blur_rows * static_cast<double>(grid.lattice.dimension);
  const double share = rows / (grid.observed.size + 10.0 * rows);
  const Lattice& lattice = grid.lattice;
  const Coordinates width = scaled(bandwidth, 1.5);
  Spectrum spectrum = forward_fft(lattice, masses);
  const std::vector<double> blur = smoothed(lattice, spectrum, width);

  const std::vector<double> expected =
      grid.noisy() ? smoothed(lattice, with_noise(grid.observed, std::move(spectrum)), width)
                   : blur;
  const std::vector<double> seen = smoothed(lattice, grid.observed.spectrum, width);
  // Far below the peak the transform's rounding is all that is left.
  const double rounding = 1e-12 * std::ranges::max(blur);
  std::vector<double> added(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const double found = std::max(seen[i], rounding);
    const double unexplained =
        std::max(0.0, 1.0 - tuning::outlier_ratio * std::max(expected[i], rounding) / found);
    added[i] = share * std::max(blur[i] - rounding, 0.0) + found * unexplained * unexplained;
  }
  grid.fold(added);
  for (std::size_t i = 0; i < masses.size(); ++i) masses[i] += added[i] - share * masses[i];
  return masses;
}

}  // namespace lepski::inline automatic
