#include "estimators/automatic/start/growth.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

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

}  // namespace lepski::inline automatic
