#include "estimators/automatic/correction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/threads.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/positivity.hpp"
#include "estimators/automatic/wiener_shrinkage.hpp"
#include "grid/filters.hpp"
#include "grid/frequencies.hpp"
#include "sample/statistics.hpp"
#include "select/parseval.hpp"

namespace lepski::inline automatic {
namespace {

Spectrum count_variance(const Sample& part, const BinnedGrid& grid) {
  const double size = grid.observed.size;
  const auto& first = part.groups.front().data;
  if (part.groups.size() == 1 && first.weights == first.squared_weights) {
    Spectrum variance = grid.observed.spectrum;
    for (Complex& entry : variance) entry /= size;
    return variance;
  }
  const WeightedPoints data = pooled(part);
  std::vector<double> squares = spread(data, data.squared_weights, grid.lattice);
  if (!grid.noisy()) grid.fold(squares);
  const double scale = 1.0 / (size * std::reduce(squares.begin(), squares.end()));
  for (double& square : squares) square *= scale;
  return forward_fft(grid.lattice, squares);
}

/// On a line, how far each |D|^2 lies below its later peaks. As a ridge, it keeps the variance near
/// a zero of D from drowning the rest of its band. It is 0 where D only falls.
std::vector<double> dips_of(const Observed& observed) {
  std::vector<double> dips(observed.transfer.size());
  double peak = 0.0;
  for (std::size_t i = dips.size(); i-- > 0 && observed.lattice.dimension == 1;) {
    peak = std::max(peak, std::norm(observed.transfer[i]));
    dips[i] = peak - std::norm(observed.transfer[i]);
  }
  return dips;
}

Residual residual_of(std::span<const double> start, const BinnedGrid& grid, Spectrum variance,
                     const tuning::Refinement& constants) {
  const Observed& observed = grid.observed;
  Residual residual{.spectrum = forward_fft(grid.lattice, start),
                    .gain = std::vector<double>(observed.spectrum.size(), 1.0),
                    .variance = std::move(variance)};
  // No density's transform exceeds 1, so where the noise has left less than a few rows' worth of it
  // there is nothing to recover, and a ridge keeps the variance bounded.
  const double ridge = std::min(constants.ridge_rows / observed.size, 0.1);
  const std::vector<double> dips = dips_of(observed);
  std::vector<double> power(observed.spectrum.size());
  for (std::size_t i = 0; i < power.size(); ++i) {
    const Complex own = residual.spectrum[i];
    const Complex expected = grid.noisy() ? own * observed.transfer[i] : own;
    power[i] = std::norm(expected);
    residual.variance[i] += tuning::start_share * (expected / observed.size - residual.variance[i]);
    residual.spectrum[i] = observed.spectrum[i] - expected;
    if (!grid.noisy()) continue;
    const Complex inverse = (1.0 + ridge) * ridge_inverse(observed.transfer[i], ridge + dips[i]);
    residual.spectrum[i] *= inverse;
    residual.gain[i] = std::norm(inverse);
    if (observed.transfer_variance.empty()) continue;
    residual.gain[i] *= 1.0 + observed.size * std::norm(own) * observed.transfer_variance[i];
  }
  multiply_separable(power, half_shape(grid.lattice), parseval_weights(grid.lattice));
  residual.roughness =
      std::reduce(power.begin(), power.end()) / static_cast<double>(grid.lattice.size());
  return residual;
}

/// Bandwidth vectors from coarse to fine, starting with the zero filter.
std::vector<Coordinates> bandwidth_levels(const BinnedGrid& grid, const Coordinates& bandwidth) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<Coordinates> levels{{infinity, infinity, infinity}};
  for (int step = tuning::coarser_levels; step >= -tuning::finer_levels[grid.lattice.dimension - 1];
       --step) {
    Coordinates level{};
    for (std::size_t j = 0; j < grid.lattice.dimension; ++j) {
      level[j] = std::max(bandwidth[j] * std::exp2(0.5 * step), grid.least_bandwidth(j));
    }
    if (level != levels.back()) levels.push_back(level);
  }
  return levels;
}

/// The level that Lepski's global rule picks for the residual; 0 accepts the start as it is.
std::size_t selected_level(const Residual& residual, const BinnedGrid& grid,
                           const std::vector<Coordinates>& levels,
                           const tuning::Refinement& constants) {
  Candidates candidates{.axes = std::vector<std::vector<double>>(grid.lattice.dimension),
                        .isotropic = true};
  for (std::size_t j = 0; j < candidates.axes.size(); ++j) {
    for (auto level = levels.rbegin(); level != levels.rend(); ++level)
      candidates.axes[j].push_back((*level)[j]);
  }
  std::vector<double> power(residual.spectrum.size());
  std::ranges::transform(residual.spectrum, power.begin(), [](Complex z) { return std::norm(z); });
  const double multiplier = grid.noisy() ? 1.0 + 2.0 * constants.noise_multiplier : 1.0;
  const Selection selection =
      select_by_parseval({.lattice = grid.lattice,
                          .power = power,
                          .gain = residual.gain,
                          .size = grid.observed.size,
                          .roughness = residual.roughness / grid.lattice.cell_volume()},
                         Kernel{}, candidates, Family::join,
                         {.deviation = multiplier,
                          .bernstein = multiplier,
                          .penalty = 0.5,
                          .separation = tuning::pilot_constants.separation});
  return levels.size() - 1 - selection.chosen;
}

/// The sum of the shrunk bands; empty if the start stands as it is.
Spectrum kept_bands(const Residual& residual, const BinnedGrid& grid,
                    const std::vector<Coordinates>& levels, const tuning::Refinement& constants,
                    double& freedom) {
  const std::size_t selected = selected_level(residual, grid, levels, constants);
  std::vector<Spectrum> bands(levels.size());
  std::vector<double> freedoms(levels.size());
  const auto shrink = [&](std::size_t level) {
    // Finer bands have more places at which chance can pass a threshold.
    const std::size_t trusted = std::max<std::size_t>(selected, tuning::coarser_levels);
    const auto beyond = static_cast<double>(level - std::min(level, trusted));
    const Thresholds thresholds{
        .global = level <= selected ? constants.accepted_threshold : constants.rejected_threshold,
        .local = constants.local_threshold + constants.local_growth * beyond};
    bands[level] =
        shrunk_band(residual, grid, {.coarser = levels[level - 1], .finer = levels[level]},
                    thresholds, constants, freedoms[level]);
  };
  parallel_for(levels.size() - 1, 1 + 8192 / grid.lattice.size() * levels.size(),
               [&](std::size_t begin, std::size_t end, int /*thread*/) {
                 for (std::size_t level = begin + 1; level <= end; ++level) shrink(level);
               });
  freedom += std::reduce(freedoms.begin(), freedoms.end());
  Spectrum total;
  for (const Spectrum& band : bands) {
    total.resize(std::max(total.size(), band.size()));
    for (std::size_t i = 0; i < band.size(); ++i) total[i] += band[i];
  }
  return total;
}

/// Noisy rows also lie where the density has none, so there the start bounds any increase.
void confine_to_start(std::vector<double>& change, std::span<const double> start,
                      const BinnedGrid& grid, const Coordinates& bandwidth) {
  const std::vector<double> around =
      smoothed(grid.lattice, forward_fft(grid.lattice, start), scaled(bandwidth, 0.5));
  for (std::size_t i = 0; i < change.size(); ++i) {
    const double limit = tuning::growth_limit * std::max(around[i], 1e-100);
    if (change[i] > 0.0) change[i] *= limit / std::sqrt(limit * limit + change[i] * change[i]);
  }
}

}  // namespace

std::vector<double> corrected(std::vector<double> start, const Sample& part, const BinnedGrid& grid,
                              const Coordinates& bandwidth, const tuning::Refinement& constants,
                              double& freedom) {
  // Under noise a change is bounded by the start and bent to stay positive, so a large one is only
  // partly made, and a second pass makes the rest.
  constexpr double large_change = 0.1;
  for (int pass = 0; pass < 2; ++pass) {
    double added = 0.0;
    const Residual residual = residual_of(start, grid, count_variance(part, grid), constants);
    Spectrum kept = kept_bands(residual, grid, bandwidth_levels(grid, bandwidth), constants, added);
    freedom = std::max(freedom, added);
    if (kept.empty()) break;
    std::vector<double> change = inverse_fft(grid.lattice, std::move(kept));
    grid.fold(change);
    if (grid.noisy()) confine_to_start(change, start, grid, bandwidth);
    std::ranges::transform(start, change, start.begin(), changed_positively);
    normalise_masses(start);
    double moved = 0.0;
    for (const double entry : change) moved += std::abs(entry);
    if (!grid.noisy() || moved < large_change) break;
  }
  return start;
}

}  // namespace lepski::inline automatic
