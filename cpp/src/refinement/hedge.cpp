#include "refinement/hedge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "refinement/smoothing.hpp"
#include "spectrum/frequencies.hpp"

namespace lepski {

std::vector<double> hedged(Start start, const Canvas& canvas, const Coordinates& bandwidth,
                           const tuning::Refinement& constants) {
  const Lattice& lattice = canvas.lattice;
  std::vector<double>& masses = start.masses;
  const double parameters =
      start.parameters -
      constants.free_parameters * std::pow(static_cast<double>(lattice.dimension), 1.5);
  if (parameters <= 0.0) return std::move(masses);
  const std::vector<double> filter =
      kernel_filter(lattice, scaled(bandwidth, constants.hedge_bandwidth));
  const std::vector<double> gain = variance_gain(canvas.observed);
  Spectrum spectrum = deconvolved(canvas.observed);
  double noisy_variance = 0.0;
  double clean_variance = 0.0;
  for (std::size_t i = 0; i < spectrum.size(); ++i) {
    spectrum[i] *= filter[i];
    clean_variance += filter[i] * filter[i];
    noisy_variance += filter[i] * filter[i] * gain[i];
  }
  std::vector<double> difference = inverse_fft(lattice, std::move(spectrum));
  canvas.fold(difference);
  std::vector<double> squares(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    difference[i] -= masses[i];
    squares[i] = difference[i] * difference[i];
  }
  const std::vector<double> apart =
      smoothed(lattice, forward_fft(lattice, squares), scaled(bandwidth, constants.hedge_window));
  // Each parameter adds about the density's own square, over n, to the variance.
  const double scale = constants.hedge * parameters *
                       std::pow(noisy_variance / clean_variance, constants.hedge_noise) /
                       canvas.observed.size;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const double variance = scale * masses[i] * masses[i];
    const double share = constants.most_hedge * variance /
                         (variance + constants.most_hedge * std::abs(apart[i]) + 1e-300);
    masses[i] = changed_positively(masses[i], share * difference[i], constants.knee);
  }
  normalise_masses(masses);
  return std::move(masses);
}

std::vector<double> widened(std::vector<double> masses, const Canvas& canvas,
                            const Coordinates& bandwidth, const tuning::Refinement& constants) {
  const double rows = constants.blur_rows * static_cast<double>(canvas.lattice.dimension);
  const double share = rows / (canvas.observed.size + 10.0 * rows);
  std::vector<double> blur =
      smoothed(canvas.lattice, forward_fft(canvas.lattice, masses), scaled(bandwidth, 1.5));
  canvas.fold(blur);
  // Far below the peak the transform's rounding is all that is left.
  const double rounding = 1e-12 * std::ranges::max(blur);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    masses[i] += share * (std::max(blur[i] - rounding, 0.0) - masses[i]);
  }
  return masses;
}

void close_seams(std::vector<double>& masses, const Canvas& canvas, const Coordinates& bandwidth) {
  const Lattice& lattice = canvas.lattice;
  for (std::size_t axis = 0; axis < lattice.dimension; ++axis) {
    if (!canvas.frame.limits[axis].periodic) continue;
    const AxisView view(lattice.shape, axis);
    const double width = std::max(bandwidth[axis] / canvas.cell[axis], 2.0);
    for (std::size_t line = 0; line < view.outer * view.inner; ++line) {
      double* first = &masses[line / view.inner * view.length * view.inner + line % view.inner];
      const auto at = [&](std::size_t k) -> double& { return first[k * view.inner]; };
      const std::size_t last = view.length - 1;
      // Half the jump between the two sides, each carried on to the seam.
      const double gap = 0.25 * (3.0 * (at(0) - at(last)) - (at(1) - at(last - 1)));
      for (std::size_t k = 0; 2 * k < view.length; ++k) {
        const double fade =
            std::exp(-0.5 * std::pow((static_cast<double>(k) + 0.5) / width + 1.0, 2) + 0.5);
        at(k) = changed_positively(at(k), -gap * fade, 0.7);
        at(last - k) = changed_positively(at(last - k), gap * fade, 0.7);
      }
    }
  }
}

}  // namespace lepski
