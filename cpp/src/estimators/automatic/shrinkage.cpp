#include "estimators/automatic/shrinkage.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/positivity.hpp"
#include "grid/filters.hpp"

namespace lepski::inline automatic {

std::vector<double> shrunk_to_kernel_estimate(Start start, const BinnedGrid& grid,
                                              const Coordinates& bandwidth,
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
  const double scale = (grid.noisy() ? constants.noisy_shrinkage : constants.shrinkage) *
                       parameters * inflation / grid.observed.size;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const double variance = scale * masses[i] * masses[i];
    const double share = constants.most_shrinkage * variance /
                         (variance + constants.most_shrinkage * std::abs(apart[i]) + 1e-300);
    masses[i] = changed_positively(masses[i], share * difference[i]);
  }
  normalise_masses(masses);
  return std::move(masses);
}

}  // namespace lepski::inline automatic
