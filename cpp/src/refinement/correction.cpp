#include "refinement/correction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "base/products.hpp"
#include "base/threads.hpp"
#include "refinement/smoothing.hpp"
#include "selection/parseval.hpp"
#include "spectrum/frequencies.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

/// What the start leaves unexplained, with its sampling variance.
struct Residual {
  Spectrum spectrum;
  std::vector<double> gain;  ///< n times its variance at each frequency.
  Spectrum variance;         ///< The transform of the counts' variance at each node.
  double roughness = 0.0;    ///< The sum of the squared counts, free of sampling error.
};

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
    residual.variance[i] +=
        constants.model_share * (expected / observed.size - residual.variance[i]);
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
std::vector<Coordinates> ladder(const Canvas& canvas, const Coordinates& bandwidth,
                                const tuning::Refinement& constants) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<Coordinates> rungs{{infinity, infinity, infinity}};
  const double finest = canvas.lattice.dimension == 1 ? constants.finest : constants.finest - 1.0;
  for (double level = constants.coarsest; level >= -finest; level -= 1.0) {
    Coordinates rung{};
    for (std::size_t j = 0; j < canvas.lattice.dimension; ++j) {
      rung[j] = std::max({bandwidth[j] * std::exp2(0.5 * level), 0.55 * canvas.cell[j],
                          0.4 * canvas.frame.resolution[j]});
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
  const double wariness = caution * constants.residual_deviation *
                          (canvas.noisy() ? 1.0 + 2.0 * constants.noise_caution : 1.0);
  const Selection selection =
      select_by_parseval({.lattice = canvas.lattice,
                          .power = power,
                          .gain = residual.gain,
                          .size = canvas.observed.size,
                          .roughness = residual.roughness / canvas.lattice.cell_volume()},
                         Kernel{}, candidates, Family::join,
                         {.deviation = wariness,
                          .bernstein = wariness,
                          .penalty = constants.a > 0 ? constants.a : 0.5});
  return rungs.size() - 1 - selection.chosen;
}

/// The smallest lattice over the canvas that holds the square of a band's content.
Lattice band_lattice(const Canvas& canvas, const Coordinates& finer) {
  constexpr double nodes_per_bandwidth = 0.56;
  Shape shape = canvas.lattice.shape;
  for (std::size_t j = 0; j < canvas.lattice.dimension; ++j) {
    const double nodes =
        nodes_per_bandwidth * static_cast<double>(shape[j]) * canvas.cell[j] / finer[j];
    shape[j] = std::min(shape[j], fast_length(static_cast<std::size_t>(nodes) + 4));
  }
  return with_shape(canvas.lattice, shape);
}

struct Thresholds {
  double global, local;
};

/// The difference of two neighbouring estimates, shrunk; empty if nothing of it is kept.
Spectrum shrunk_band(const Residual& residual, const Canvas& canvas, const Coordinates& coarser,
                     const Coordinates& finer, Thresholds thresholds,
                     const tuning::Refinement& constants) {
  const Lattice lattice = band_lattice(canvas, finer);
  std::vector<double> filter = kernel_filter(lattice, finer);
  const std::vector<double> below = kernel_filter(lattice, coarser);
  Spectrum band = resampled(residual.spectrum, canvas.lattice, lattice);
  std::vector<double> variances = resampled(residual.gain, canvas.lattice, lattice);
  for (std::size_t i = 0; i < band.size(); ++i) {
    filter[i] -= below[i];
    band[i] *= filter[i];
    variances[i] *= filter[i] * filter[i];
  }
  std::vector<double> weighted = variances;
  multiply_separable(weighted, half_shape(lattice), parseval_weights(lattice));
  const auto nodes = static_cast<double>(lattice.size());
  // A false alarm costs more where the noise inflates the variance, so it must be rarer.
  const double inflation =
      std::reduce(variances.begin(), variances.end()) / (dot(filter, filter) + 1e-300);
  const double wariness = 1.0 + constants.noise_caution * std::log(std::max(inflation, 1.0));
  const double unit_variance = std::reduce(weighted.begin(), weighted.end()) / nodes;
  if (!(unit_variance > 1e-12)) return {};
  // The band's energy is a sum of about this many independent squares.
  const double fourth =
      std::transform_reduce(weighted.begin(), weighted.end(), variances.begin(), 0.0) / nodes;
  const double roughness = residual.roughness * static_cast<double>(canvas.lattice.size()) / nodes;
  const double freedom = unit_variance * unit_variance / (fourth * roughness);

  std::vector<double> difference = inverse_fft(lattice, std::move(band));
  std::vector<double> energy(difference.size());
  std::ranges::transform(difference, energy.begin(), [](double value) { return value * value; });
  const double total_energy = std::reduce(energy.begin(), energy.end());
  const double window =
      constants.window + constants.b * (static_cast<double>(lattice.dimension) - 1.0);
  energy = smoothed(lattice, forward_fft(lattice, energy), scaled(finer, window));
  const std::vector<double> counts =
      smoothed(lattice, resampled(residual.variance, canvas.lattice, lattice),
               scaled(finer, std::hypot(window, 1.2)));

  // A start errs in proportion to the density, while the sampling error goes as its root. So the
  // energy that the band has as a whole is put where the rows are, and any local excess is added.
  const double total_variance = unit_variance / canvas.observed.size;
  const double majorant = total_variance * (1.0 + wariness * thresholds.global *
                                                      (std::sqrt(2.0 / freedom) + 1.0 / freedom));
  const double least_count = 1e-3 / (canvas.observed.size * canvas.observed.size * nodes) +
                             1e-4 * std::ranges::max(counts);
  double shape_total = 0.0;
  for (const double count : counts) shape_total += count * count;
  double local_total = 0.0;
  for (std::size_t i = 0; i < energy.size(); ++i) {
    local_total += energy[i] =
        std::max(0.0, energy[i] - wariness * thresholds.local * unit_variance *
                                      std::max(counts[i], least_count));
  }
  const double global_excess = std::max(0.0, total_energy - majorant - constants.c * local_total);
  if (global_excess == 0.0 && local_total == 0.0) return {};
  for (std::size_t i = 0; i < difference.size(); ++i) {
    const double count = std::max(counts[i], least_count);
    const double signal = (1.0 + constants.d) * energy[i] + constants.signal_power * global_excess *
                                                                counts[i] * counts[i] / shape_total;
    difference[i] *= signal / (signal + unit_variance * count);
  }
  return resampled(forward_fft(lattice, difference), lattice, canvas.lattice);
}

}  // namespace

std::vector<double> corrected(std::vector<double> start, const Sample& part, const Canvas& canvas,
                              const Coordinates& bandwidth, double caution,
                              const tuning::Refinement& constants) {
  const std::vector<Coordinates> rungs = ladder(canvas, bandwidth, constants);
  const Spectrum variance = count_variance(part, canvas);
  for (int pass = 0; pass < static_cast<int>(constants.passes); ++pass) {
    const Residual residual = residual_of(start, canvas, variance, constants);
    const std::size_t selected = selected_rung(residual, canvas, rungs, caution, constants);
    Spectrum total;
    for (std::size_t rung = 1; rung < rungs.size(); ++rung) {
      check_interrupt();
      const double beyond =
          std::max(0.0, static_cast<double>(rung) -
                            std::max(static_cast<double>(selected), constants.coarsest));
      const Thresholds thresholds{
          .global =
              caution * (rung <= selected ? constants.global_accepted : constants.global_rejected),
          .local = caution * (constants.local_threshold + constants.local_growth * beyond)};
      const Spectrum band =
          shrunk_band(residual, canvas, rungs[rung - 1], rungs[rung], thresholds, constants);
      if (band.empty()) continue;
      total.resize(band.size());
      for (std::size_t i = 0; i < band.size(); ++i) total[i] += band[i];
    }
    if (total.empty()) break;

    std::vector<double> change = inverse_fft(canvas.lattice, std::move(total));
    canvas.fold(change);
    // A band rings faintly far from its rows, where even that would swamp the tail.
    const std::vector<double> nearby = smoothed(canvas.lattice, residual.variance, bandwidth);
    if (canvas.noisy()) {
      // Noisy rows also lie where the density has none, so there the start bounds the change.
      const std::vector<double> around =
          smoothed(canvas.lattice, forward_fft(canvas.lattice, start), scaled(bandwidth, 0.5));
      for (std::size_t i = 0; i < change.size(); ++i) {
        const double limit = constants.growth_limit * std::max(around[i], 1e-100);
        if (change[i] > 0.0) change[i] *= limit / std::sqrt(limit * limit + change[i] * change[i]);
      }
    }
    double rows_per_count = canvas.observed.size * canvas.observed.size;
    for (std::size_t j = 0; j < canvas.lattice.dimension; ++j)
      rows_per_count *= 3.5 * bandwidth[j] / canvas.cell[j];
    for (std::size_t i = 0; i < start.size(); ++i) {
      const double rows = std::max(nearby[i], 0.0) * rows_per_count;
      start[i] = changed_positively(start[i], change[i] * rows * rows / (rows * rows + 1.0),
                                    constants.knee);
    }
    normalise_masses(start);
    // Positivity bends a large change, and another pass makes up for that.
    if (std::transform_reduce(change.begin(), change.end(), 0.0, std::plus{},
                              [](double c) { return std::abs(c); }) < constants.large_change)
      break;
  }
  return start;
}

}  // namespace lepski
