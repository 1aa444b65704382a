#include "inference/noise_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/bounds.hpp"
#include "base/fft.hpp"
#include "base/threads.hpp"
#include "field/normal_axis.hpp"
#include "grid/frequencies.hpp"
#include "inference/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/rounding.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
using Curve = NoiseCheck::Curve;

/// A value that the noise adds, and its share. Shares may be a little below zero.
struct Shift {
  double value, share;
};

/// The law of one group's noise on a grid, from its transform.
std::vector<Shift> shifts_of(Noise noise, bool one_of_many) {
  if (noise.none()) return {{0.0, 1.0}};
  const double alpha = std::exchange(noise.alpha, 1.0);
  const double centre = noise.centre(1)[0];
  const double width = noise.width(1)[0];
  std::vector<Shift> shifts{{0.0, 1.0 - alpha}};
  Lattice lattice;
  lattice.shape[0] = !std::isfinite(noise.covariance(1)(0, 0)) ? 16384 : (one_of_many ? 256 : 2048);
  lattice.steps[0][0] = width / (lattice.shape[0] == 2048 ? 32.0 : 8.0);
  if (!(width > 0.0)) return {{0.0, 1.0 - alpha}, {centre, alpha}};
  Spectrum spectrum = noise.shifted({{-centre}}).transform(data_frequencies(lattice), 1);
  const std::vector<double> frequencies = axis_frequencies(lattice, 0);
  for (std::size_t k = 0; k < spectrum.size(); ++k) {
    // The taper ends a slowly falling transform without ringing, and leaves the moments alone.
    spectrum[k] = std::conj(spectrum[k]) * std::exp(-std::pow(frequencies[k] / 2.2, 8));
  }
  const std::vector<double> shares = inverse_fft(lattice, std::move(spectrum));
  const auto length = static_cast<double>(shares.size());
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const double cells = std::remainder(static_cast<double>(k), length);
    if (std::abs(shares[k]) > 1e-10)
      shifts.push_back({centre + cells * lattice.steps[0][0], alpha * shares[k]});
  }
  return shifts;
}

/// Edges of bins with about equal counts, between the first and the last row. No edge cuts through
/// a tie, and with digit preference each bin holds whole periods of it.
std::vector<double> edges_for(const Sample& sample) {
  const std::vector<Tally> rows = tallies(sample, 0);
  const Rounding rounding = find_rounding(sample);
  const double period = rounding.step[0] > 0.0 && rounding.resolution[0] > 1.5 * rounding.step[0]
                            ? rounding.resolution[0]
                            : 0.0;
  const double size = effective_size(sample);
  const double wanted =
      std::max(size / tuning::most_check_bins, std::min(tuning::least_rows_in_bin, size / 2));
  std::vector<double> edges{rows.front().value};
  double in_bin = 0.0;
  double left = size;
  for (std::size_t k = 0; k + 1 < rows.size(); ++k) {
    in_bin += rows[k].rows;
    left -= rows[k].rows;
    if (in_bin < wanted || left < wanted / 2) continue;
    if (period > 0.0 &&
        std::round(rows[k].value / period) == std::round(rows[k + 1].value / period))
      continue;
    edges.push_back(std::midpoint(rows[k].value, rows[k + 1].value));
    in_bin = 0.0;
  }
  edges.push_back(rows.back().value);
  return edges;
}

/// P(X + eY <= edge) at the inner edges, with 0 and 1 at the outer ones.
std::vector<double> expected_below(const Sample& sample, const Cdf& cdf, const Bounds& bounds,
                                   std::span<const double> edges) {
  // On a periodic axis this counts whole turns, so that differences are masses of arcs.
  const auto unwound = [&](double x) {
    return cdf(wrapped(x, bounds)) +
           (bounds.periodic ? std::round((x - wrapped(x, bounds)) / (bounds.upper - bounds.lower))
                            : 0.0);
  };
  const double weight = total_weight(sample);
  std::vector<double> below(edges.size());
  for (const Group& group : sample.groups) {
    const std::vector<Shift> shifts = shifts_of(group.noise, sample.groups.size() > 4);
    const double share = total_weight(group.data) / weight;
    const auto at = [&](double edge) {
      double sum = 0.0;
      for (const Shift& shift : shifts) sum += shift.share * unwound(edge - shift.value);
      return sum;
    };
    const double start = bounds.periodic ? at(bounds.lower) : 0.0;
    parallel_for(edges.size() - 2, 16, [&](std::size_t begin, std::size_t end, int) {
      for (std::size_t k = begin + 1; k <= end; ++k) below[k] += share * (at(edges[k]) - start);
    });
  }
  below.back() = 1.0;
  return below;
}

/// The chi-square of the bins merged `run` at a time, as a normal score (Wilson and Hilferty).
double score(const Curve& curve, std::size_t run) {
  double chi_square = 0.0;
  double freedom = -1.0;
  for (std::size_t start = 0; start < curve.observed.size(); start += run) {
    double observed = 0.0;
    double expected = 0.0;
    double variance = 0.0;
    for (std::size_t bin = start; bin < std::min(start + run, curve.observed.size()); ++bin) {
      observed += curve.observed[bin];
      expected += curve.expected[bin];
      variance += curve.error[bin] * curve.error[bin];
    }
    // Bins are cut to equal counts, so it is the expected share that varies, as a gamma variable.
    const double ratio = std::max(expected / observed, 1e-12);
    chi_square += 2.0 * observed * observed / variance * (ratio - 1.0 - std::log(ratio));
    freedom += 1.0;
  }
  if (freedom < 1.0) return -infinity;
  const double spread = 2.0 / (9.0 * freedom);
  return (std::cbrt(chi_square / freedom) - 1.0 + spread) / std::sqrt(spread);
}

}  // namespace

NoiseCheck::Curve observed_and_expected(const Sample& sample, const Cdf& cdf,
                                        const Bounds& bounds) {
  Curve curve{edges_for(sample), {}, {}, {}};
  const std::size_t bins = curve.edges.size() - 1;
  const double weight = total_weight(sample);
  const auto inner = std::span(curve.edges).subspan(1, bins - 1);
  std::vector<double> squares(bins);
  curve.observed.resize(bins);
  for (const auto& [data, noise] : sample.groups) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      const auto bin =
          static_cast<std::size_t>(std::ranges::lower_bound(inner, data.points[i]) - inner.begin());
      curve.observed[bin] += data.weights[i] / weight;
      squares[bin] += data.squared_weights[i] / (weight * weight);
    }
  }
  const std::vector<double> below = expected_below(sample, cdf, bounds, curve.edges);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    curve.expected.push_back(std::max(below[bin + 1] - below[bin], 0.0));
    curve.error.push_back(std::sqrt(squares[bin]));
  }
  return curve;
}

NoiseCheck test_curves(std::vector<NoiseCheck::Curve> curves) {
  NoiseCheck check{-infinity, 1.0, std::move(curves)};
  double tests = 0.0;
  for (const Curve& curve : check.curves) {
    // Wide bins show a misfit that is broad, and narrow ones a misfit that is sharp.
    for (std::size_t run = 1; run == 1 || 6 * run <= curve.observed.size(); run *= 2) {
      check.statistic = std::max(check.statistic, score(curve, run));
      tests += 1.0;
    }
  }
  check.p_value = std::min(1.0, tests * normal_mass(check.statistic, infinity));
  return check;
}

}  // namespace lepski::inline inference
