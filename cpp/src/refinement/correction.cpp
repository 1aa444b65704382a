#include "refinement/correction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "base/threads.hpp"
#include "refinement/band.hpp"
#include "refinement/smoothing.hpp"
#include "selection/parseval.hpp"
#include "spectrum/frequencies.hpp"
#include "spectrum/statistics.hpp"
#include "tuning/canvas.hpp"

namespace lepski {
namespace {

Spectrum count_variance(const Sample& part, const Canvas& canvas) {
  const double size = canvas.observed.size;
  const auto& first = part.groups.front().cloud;
  if (part.groups.size() == 1 && first.weights == first.squared_weights) {
    Spectrum variance = canvas.observed.spectrum;
    for (Complex& entry : variance) entry /= size;
    return variance;
  }
  const Cloud cloud = pooled(part);
  std::vector<double> squares = spread(cloud, cloud.squared_weights, canvas.lattice);
  if (!canvas.noisy()) canvas.fold(squares);
  const double scale = 1.0 / (size * std::reduce(squares.begin(), squares.end()));
  for (double& square : squares) square *= scale;
  return forward_fft(canvas.lattice, squares);
}

Residual residual_of(std::span<const double> start, const Canvas& canvas, Spectrum variance,
                     const tuning::Refinement& constants) {
  const Observed& observed = canvas.observed;
  Residual residual{.spectrum = forward_fft(canvas.lattice, start),
                    .gain = std::vector<double>(observed.spectrum.size(), 1.0),
                    .variance = std::move(variance)};
  // No density's transform exceeds 1, so where the noise has left less than a few rows' worth of it
  // there is nothing to recover, and a ridge keeps the variance bounded.
  const double ridge = std::min(constants.ridge_rows / observed.size, 0.1);
  std::vector<double> power(observed.spectrum.size());
  for (std::size_t i = 0; i < power.size(); ++i) {
    const Complex own = residual.spectrum[i];
    const Complex expected = canvas.noisy() ? own * observed.transfer[i] : own;
    power[i] = std::norm(expected);
    residual.variance[i] += tuning::start_share * (expected / observed.size - residual.variance[i]);
    residual.spectrum[i] = observed.spectrum[i] - expected;
    if (!canvas.noisy()) continue;
    const Complex inverse = std::conj(observed.transfer[i]) *
                            ((1.0 + ridge) / (std::norm(observed.transfer[i]) + ridge));
    residual.spectrum[i] *= inverse;
    residual.gain[i] = std::norm(inverse);
    if (observed.transfer_variance.empty()) continue;
    residual.gain[i] *= 1.0 + observed.size * std::norm(own) * observed.transfer_variance[i];
  }
  multiply_separable(power, half_shape(canvas.lattice), parseval_weights(canvas.lattice));
  residual.roughness =
      std::reduce(power.begin(), power.end()) / static_cast<double>(canvas.lattice.size());
  return residual;
}

/// Bandwidth vectors from coarse to fine, starting with the zero filter.
std::vector<Coordinates> ladder(const Canvas& canvas, const Coordinates& bandwidth) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<Coordinates> rungs{{infinity, infinity, infinity}};
  for (int level = tuning::coarser_rungs;
       level >= -tuning::finer_rungs[canvas.lattice.dimension - 1]; --level) {
    Coordinates rung{};
    for (std::size_t j = 0; j < canvas.lattice.dimension; ++j) {
      rung[j] = std::max(bandwidth[j] * std::exp2(0.5 * level), canvas.least_bandwidth(j));
    }
    if (rung != rungs.back()) rungs.push_back(rung);
  }
  return rungs;
}

/// The rung that Lepski's global rule picks for the residual; 0 accepts the start as it is.
std::size_t selected_rung(const Residual& residual, const Canvas& canvas,
                          const std::vector<Coordinates>& rungs, double caution,
                          const tuning::Refinement& constants) {
  Candidates candidates{.axes = std::vector<std::vector<double>>(canvas.lattice.dimension),
                        .isotropic = true};
  for (std::size_t j = 0; j < candidates.axes.size(); ++j) {
    for (auto rung = rungs.rbegin(); rung != rungs.rend(); ++rung)
      candidates.axes[j].push_back((*rung)[j]);
  }
  std::vector<double> power(residual.spectrum.size());
  std::ranges::transform(residual.spectrum, power.begin(), [](Complex z) { return std::norm(z); });
  const double wariness = caution * (canvas.noisy() ? 1.0 + 2.0 * constants.noise_caution : 1.0);
  const Selection selection =
      select_by_parseval({.lattice = canvas.lattice,
                          .power = power,
                          .gain = residual.gain,
                          .size = canvas.observed.size,
                          .roughness = residual.roughness / canvas.lattice.cell_volume()},
                         Kernel{}, candidates, Family::join,
                         {.deviation = wariness,
                          .bernstein = wariness,
                          .penalty = 0.5,
                          .separation = tuning::pilot_constants.separation});
  return rungs.size() - 1 - selection.chosen;
}

/// The sum of the shrunk bands; empty if the start stands as it is.
Spectrum kept_bands(const Residual& residual, const Canvas& canvas,
                    const std::vector<Coordinates>& rungs, double caution,
                    const tuning::Refinement& constants) {
  const std::size_t selected = selected_rung(residual, canvas, rungs, caution, constants);
  Spectrum total;
  for (std::size_t rung = 1; rung < rungs.size(); ++rung) {
    check_interrupt();
    // Finer bands have more places at which chance can pass a threshold.
    const std::size_t trusted = std::max<std::size_t>(selected, tuning::coarser_rungs);
    const auto beyond = static_cast<double>(rung - std::min(rung, trusted));
    const Thresholds thresholds{
        .global = caution *
                  (rung <= selected ? constants.accepted_threshold : constants.rejected_threshold),
        .local = caution * (constants.local_threshold + constants.local_growth * beyond)};
    const Spectrum band =
        shrunk_band(residual, canvas, {.coarser = rungs[rung - 1], .finer = rungs[rung]},
                    thresholds, constants);
    total.resize(std::max(total.size(), band.size()));
    for (std::size_t i = 0; i < band.size(); ++i) total[i] += band[i];
  }
  return total;
}

/// A band rings faintly far from its rows, where even that would swamp the tail.
void confine_to_rows(std::vector<double>& change, const Residual& residual, const Canvas& canvas,
                     const Coordinates& bandwidth) {
  const std::vector<double> nearby = smoothed(canvas.lattice, residual.variance, bandwidth);
  double rows_per_count = canvas.observed.size * canvas.observed.size;
  for (std::size_t j = 0; j < canvas.lattice.dimension; ++j) {
    rows_per_count *= 2.0 * std::sqrt(std::numbers::pi) * bandwidth[j] / canvas.cell[j];
  }
  for (std::size_t i = 0; i < change.size(); ++i) {
    const double rows = std::max(nearby[i], 0.0) * rows_per_count;
    change[i] *= rows * rows / (rows * rows + 1.0);
  }
}

/// Noisy rows also lie where the density has none, so there the start bounds any increase.
void confine_to_start(std::vector<double>& change, std::span<const double> start,
                      const Canvas& canvas, const Coordinates& bandwidth) {
  const std::vector<double> around =
      smoothed(canvas.lattice, forward_fft(canvas.lattice, start), scaled(bandwidth, 0.5));
  for (std::size_t i = 0; i < change.size(); ++i) {
    const double limit = tuning::growth_limit * std::max(around[i], 1e-100);
    if (change[i] > 0.0) change[i] *= limit / std::sqrt(limit * limit + change[i] * change[i]);
  }
}

}  // namespace

std::vector<double> corrected(std::vector<double> start, const Sample& part, const Canvas& canvas,
                              const Coordinates& bandwidth, double caution,
                              const tuning::Refinement& constants) {
  const std::vector<Coordinates> rungs = ladder(canvas, bandwidth);
  const Spectrum variance = count_variance(part, canvas);
  for (int pass = 0; pass < tuning::most_passes; ++pass) {
    const Residual residual = residual_of(start, canvas, variance, constants);
    Spectrum kept = kept_bands(residual, canvas, rungs, caution, constants);
    if (kept.empty()) break;
    std::vector<double> change = inverse_fft(canvas.lattice, std::move(kept));
    canvas.fold(change);
    confine_to_rows(change, residual, canvas, bandwidth);
    if (canvas.noisy()) confine_to_start(change, start, canvas, bandwidth);
    double moved = 0.0;
    for (std::size_t i = 0; i < start.size(); ++i) {
      start[i] = changed_positively(start[i], change[i]);
      moved += std::abs(change[i]);
    }
    normalise_masses(start);
    if (moved < tuning::large_change) break;
  }
  return start;
}

}  // namespace lepski
