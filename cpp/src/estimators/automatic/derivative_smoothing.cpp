#include "estimators/automatic/derivative_smoothing.hpp"

#include <algorithm>
#include <cmath>

#include "base/products.hpp"
#include "estimators/automatic/constants.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "select/parseval.hpp"

namespace lepski::inline automatic {

std::vector<double> smoothed_for_order(std::vector<double> masses, const BinnedGrid& grid,
                                       const Coordinates& bandwidth, std::span<const int> order,
                                       double trust) {
  const Lattice& lattice = grid.lattice;
  const std::size_t dimension = lattice.dimension;
  std::vector<double> power = power_of(deconvolved(grid.observed));
  std::vector<double> gain = variance_gain(grid.observed);
  const std::vector<double> frequencies = data_frequencies(lattice);
  Coordinates cells{};
  for (std::size_t j = 0; j < dimension; ++j)
    cells[j] = std::hypot(lattice.steps[0][j], lattice.steps[1][j], lattice.steps[2][j]);
  for (std::size_t i = 0; i < power.size(); ++i) {
    double factor = 1.0;
    // In units that keep a high power of the frequency in range.
    for (std::size_t j = 0; j < dimension; ++j)
      factor *= std::pow(frequencies[i * dimension + j] * cells[j], 2 * order[j]);
    power[i] *= factor;
    gain[i] *= factor;
  }
  Candidates candidates{.axes = {}, .isotropic = true};
  for (std::size_t j = 0; j < dimension; ++j) {
    const double finest = std::max(0.7 * bandwidth[j], grid.least_bandwidth(j));
    candidates.axes.push_back(geometric_grid(finest, std::exp2(0.2), 0, 12));
  }
  const Selection selection =
      select_by_parseval({.lattice = lattice,
                          .power = power,
                          .gain = gain,
                          .size = grid.observed.size,
                          .roughness = dot(masses, masses) / lattice.cell_volume()},
                         Kernel{}, candidates, Family::join, tuning::pilot_constants);
  std::vector<double> chosen = chosen_bandwidth(selection);
  // The fit is smoothed already, so the filter may pass a little more. That gains 1 to 2%.
  for (double& h : chosen) h *= 0.8;
  const std::vector<double> filter = kernel_filter(lattice, chosen);
  Spectrum spectrum = forward_fft(lattice, masses);
  for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] *= std::lerp(filter[i], 1.0, trust);
  masses = inverse_fft(lattice, std::move(spectrum));
  grid.fold(masses);
  return masses;
}

}  // namespace lepski::inline automatic
