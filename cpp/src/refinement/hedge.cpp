#include "refinement/hedge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "refinement/smoothing.hpp"
#include "tuning/canvas.hpp"

namespace lepski {

std::vector<double> hedged(Start start, const Canvas& canvas, const Coordinates& bandwidth,
                           const tuning::Refinement& constants) {
  const Lattice& lattice = canvas.lattice;
  std::vector<double>& masses = start.masses;
  const double parameters =
      start.parameters - constants.free_parameters *
                             static_cast<double>(lattice.dimension * (lattice.dimension + 3)) / 4.0;
  if (parameters <= 0.0) return std::move(masses);
  const std::vector<double> filter = kernel_filter(lattice, bandwidth);
  std::vector<double> gain = variance_gain(canvas.observed);
  Spectrum spectrum = deconvolved(canvas.observed);

  for (std::size_t i = 0; i < spectrum.size(); ++i) {
    spectrum[i] *= filter[i];
    gain[i] *= filter[i];
  }
  const double inflation = canvas.noisy() ? mean_product(lattice, std::move(gain), filter) /
                                                mean_product(lattice, filter, filter)
                                          : 1.0;
  std::vector<double> difference = inverse_fft(lattice, std::move(spectrum));
  canvas.fold(difference);
  std::vector<double> squares(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    difference[i] -= masses[i];
    squares[i] = difference[i] * difference[i];
  }
  const std::vector<double> apart =
      smoothed(lattice, forward_fft(lattice, squares), scaled(bandwidth, constants.window));
  // Each parameter adds about the density's own square, over n, to the variance.
  const double scale = constants.hedge * parameters * inflation / canvas.observed.size;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const double variance = scale * masses[i] * masses[i];
    const double share = constants.most_hedge * variance /
                         (variance + constants.most_hedge * std::abs(apart[i]) + 1e-300);
    masses[i] = changed_positively(masses[i], share * difference[i]);
  }
  normalise_masses(masses);
  return std::move(masses);
}

std::vector<double> widened(std::vector<double> masses, const Canvas& canvas,
                            const Coordinates& bandwidth, const tuning::Refinement& constants) {
  const double rows = constants.blur_rows * static_cast<double>(canvas.lattice.dimension);
  const double share = rows / (canvas.observed.size + 10.0 * rows);
  const Lattice& lattice = canvas.lattice;
  const Coordinates width = scaled(bandwidth, 1.5);
  Spectrum spectrum = forward_fft(lattice, masses);
  const std::vector<double> blur = smoothed(lattice, spectrum, width);

  const std::vector<double> expected =
      canvas.noisy() ? smoothed(lattice, with_noise(canvas.observed, std::move(spectrum)), width)
                     : blur;
  const std::vector<double> seen = smoothed(lattice, canvas.observed.spectrum, width);
  // Far below the peak the transform's rounding is all that is left.
  const double rounding = 1e-12 * std::ranges::max(blur);
  std::vector<double> added(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const double found = std::max(seen[i], rounding);
    const double unexplained =
        std::max(0.0, 1.0 - tuning::outlier_ratio * std::max(expected[i], rounding) / found);
    added[i] = share * std::max(blur[i] - rounding, 0.0) + found * unexplained * unexplained;
  }
  canvas.fold(added);
  for (std::size_t i = 0; i < masses.size(); ++i) masses[i] += added[i] - share * masses[i];
  return masses;
}

}  // namespace lepski
