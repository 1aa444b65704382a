#include "estimators/automatic/local_bandwidth.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/wiener_shrinkage.hpp"
#include "grid/constants.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "grid/observed.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

BandwidthMap map_of(const Patch& patch, const Sample& sample) {
  const Lattice& lattice = patch.lattice;
  const std::size_t dimension = lattice.dimension;
  const Observed observed = observe(sample, lattice);
  const std::vector<double> gain = variance_gain(observed);
  std::vector<double> masses = patch.coefficients;
  for (double& mass : masses) mass *= lattice.cell_volume();
  const Spectrum fit = forward_fft(lattice, masses);
  const Spectrum rows = with_noise(observed, fit);

  // Cells are in proportion to the global bandwidth, so the bandwidth grid counts them.
  Coordinates finest{1, 1, 1};
  for (std::size_t j = 0; j < dimension; ++j)
    finest[j] = grid::tuning::least_bandwidth_in_cells * cell_length(lattice, j);
  const auto nodes = static_cast<double>(*std::min_element(
      lattice.shape.begin(), lattice.shape.begin() + static_cast<std::ptrdiff_t>(dimension)));
  const auto levels = static_cast<int>(2.0 * std::log2(nodes / 4.0));
  // How many levels each node climbs. Fractions keep the map free of steps.
  std::vector<double> climbed(lattice.size());
  std::vector<double> climbing(lattice.size(), 1.0);
  for (int level = 0; level < levels; ++level) {
    const Coordinates finer = scaled(finest, std::exp2(0.5 * level));
    const Coordinates coarser = scaled(finer, std::numbers::sqrt2);
    const Coordinates window = scaled(finer, tuning::Refinement{}.window);
    const BandValues band = band_of(fit, gain, lattice, {.coarser = coarser, .finer = finer});
    const std::vector<double> energy =
        inverse_fft(lattice, band.on_grid(band.energy(window), lattice));
    const std::vector<double> near = smoothed(lattice, rows, window);
    const double least = 1e-6 * std::ranges::max(near);
    for (std::size_t i = 0; i < climbed.size(); ++i) {
      const double variance = band.unit_variance * std::max(near[i], least) / observed.size;
      const double ratio = energy[i] / (variance + 1e-300);
      climbing[i] = std::min(climbing[i], 1.0 / (1.0 + ratio * ratio));
      climbed[i] += climbing[i];
    }
  }
  BandwidthMap map{.lattice = lattice, .bandwidths = {}};
  for (const double height : climbed) {
    for (std::size_t j = 0; j < dimension; ++j)
      map.bandwidths.push_back(finest[j] * std::exp2(0.5 * height));
  }
  return map;
}

}  // namespace

std::vector<BandwidthMap> equivalent_bandwidths(const Field& density, const Sample& sample) {
  std::vector<BandwidthMap> maps;
  maps.reserve(density.patches.size());
  for (const Patch& patch : density.patches) maps.push_back(map_of(patch, sample));
  std::ranges::stable_sort(maps, {},
                           [](const BandwidthMap& map) { return map.lattice.cell_volume(); });
  return maps;
}

}  // namespace lepski::inline automatic
