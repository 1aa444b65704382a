#include "estimators/automatic/start/growth.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "base/simd.hpp"
#include "grid/frequencies.hpp"

namespace lepski::inline automatic {
namespace {

using enum PearsonComponent::Parameter;

/// A normal kernel that the model lacks.
struct Excess {
  double gain = -std::numeric_limits<double>::infinity(), node = 0.0, width = 0.0, mass = 0.0;
};

/// Scans places and widths for the greatest excess of rows, by the Poisson deviance of the counts
/// under a kernel that has the noise on.
Excess missing_component(const BinnedGrid& grid, const LineFitter& fitter, const LineModel& model) {
  const Lattice& lattice = grid.lattice;
  const NodeLine& line = fitter.line();
  const Spectrum expected = with_noise(grid.observed, forward_fft(lattice, model.masses));
  const std::vector<double> frequencies = axis_frequencies(lattice, 0);
  const double size = fitter.likelihood().size();
  const auto nodes = static_cast<double>(lattice.size());
  Excess best;
  const double least = line.least_width / line.step;
  constexpr double ratio = 2.5;
  const double widest = std::max(0.5 / line.step, least);
  const auto narrowings = static_cast<int>(std::log(widest / least) / std::log(ratio));
  for (int narrowing = 0; narrowing <= narrowings; ++narrowing) {
    const double width = widest / std::pow(ratio, narrowing);
    Spectrum seen = grid.observed.spectrum;
    Spectrum due = expected;
    double energy = -1.0;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      const double exponent = 0.5 * width * width * frequencies[i] * frequencies[i];
      Complex filter = exponent < 20.0 ? simd_exp(-exponent) : 0.0;
      if (grid.noisy()) filter *= std::conj(grid.observed.transfer[i]);
      seen[i] *= filter;
      due[i] *= filter;
      energy += 2.0 * std::norm(filter);
    }
    const double rows_per_mass = size * nodes / energy;
    const std::vector<double> seen_rows = inverse_fft(lattice, std::move(seen));
    const std::vector<double> due_rows = inverse_fft(lattice, std::move(due));
    for (std::size_t i = grid.support[0].begin; i < grid.support[0].end; ++i) {
      const double rows = std::max(seen_rows[i] * rows_per_mass, 0.0) + 1.0;
      const double usual = std::max(due_rows[i] * rows_per_mass, 0.0) + 1.0;
      const double gain = 1.5 * (rows - usual) * std::abs(rows - usual) / (rows + 2.0 * usual);
      if (gain > best.gain) best = {gain, static_cast<double>(i), width, (rows - usual) / size};
    }
    // Once noise has made the kernel ten times wider, a narrower one would look the same.
    if (energy * width < 0.1 * nodes * 0.5 * std::numbers::inv_sqrtpi) break;
  }
  return best;
}

}  // namespace

PearsonMixture with_component(const LineModel& model, const BinnedGrid& grid,
                              const LineFitter& fitter) {
  const Excess excess = missing_component(grid, fitter, model);
  const NodeLine& line = fitter.line();
  PearsonMixture mixture = model.mixture;
  double total = 0.0;
  for (PearsonComponent& curve : mixture) {
    curve.free[log_weight] = true;
    total += std::exp(curve.values[log_weight]);
  }
  const double place = excess.node - static_cast<double>(grid.support[0].begin);
  const double share = std::clamp(1.5 * excess.mass, 1e-4, 0.4);
  mixture.push_back(
      {.values = {std::log(total * share / (1.0 - share)), line.first + place * line.step,
                  std::log(excess.width * line.step)}});
  double mean = 0.0;
  for (const PearsonComponent& curve : mixture) mean += curve.values[log_weight];
  for (PearsonComponent& curve : mixture) {
    curve.values[log_weight] -= mean / static_cast<double>(mixture.size());
  }
  return mixture;
}

std::vector<PearsonMixture> with_one_more_cut(const PearsonMixture& mixture, const NodeLine& line) {
  // The cut takes off this share, and the curve then moves towards it and widens.
  constexpr double share = 0.08, shift = 0.5, log_widening = 0.3;
  std::vector<PearsonMixture> mixtures;
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    std::vector<double> below = PearsonMasses({mixture[k]}, line).total();
    std::partial_sum(below.begin(), below.end(), below.begin());
    for (const std::size_t cut : {lower_cut, upper_cut}) {
      if (mixture[k].free[cut]) continue;
      const auto node = std::ranges::lower_bound(below, cut == lower_cut ? share : 1.0 - share);
      PearsonComponent& curve = mixtures.emplace_back(mixture)[k];
      curve.free[cut] = true;
      curve.values[cut] = line.first + line.step * static_cast<double>(node - below.begin());
      curve.values[mode] += (cut == lower_cut ? -shift : shift) * line.width(curve);
      curve.values[log_width] += log_widening;
    }
  }
  return mixtures;
}

std::vector<PearsonComponent> cut_curves_like(const PearsonComponent& normal,
                                              const PearsonComponent& shaped,
                                              const NodeLine& line) {
  constexpr double least_lean = 0.15;
  const double centre = normal.values[mode], width = line.width(normal);
  std::vector<PearsonComponent> curves;
  if (std::abs(shaped.values[skew]) > least_lean) {
    // The flank of a Student curve.
    const double towards = std::copysign(width, -shaped.values[skew]);
    const std::size_t cut = towards < 0.0 ? lower_cut : upper_cut;
    PearsonComponent& flank = curves.emplace_back();
    flank.values = {0.0, centre + 2.0 * towards, std::log(0.5 * width), 0.0, 0.2};
    flank.values[cut] = centre + 0.9 * towards;
    flank.free[tail] = flank.free[cut] = true;
  }
  if (shaped.values[tail] < 0.0) {
    const double half = std::numbers::sqrt3 * width;
    PearsonComponent& plateau = curves.emplace_back();
    plateau.values = {0.0, centre, std::log(3.0 * width), 0.0, 0.0, centre - half, centre + half};
    plateau.free[lower_cut] = plateau.free[upper_cut] = true;
  }
  return curves;
}

}  // namespace lepski::inline automatic
