#include "inference/noise_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/bounds.hpp"
#include "base/fft.hpp"
#include "base/products.hpp"
#include "base/threads.hpp"
#include "estimators/automatic/noisy/homogeneity.hpp"
#include "estimators/automatic/noisy/levels.hpp"
#include "field/normal_axis.hpp"
#include "grid/frequencies.hpp"
#include "inference/constants.hpp"
#include "noise/level_error.hpp"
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
  const double alpha = noise.none() ? 0.0 : std::exchange(noise.alpha, 1.0);
  // The empty neighbours keep the exact rows' share a jump in NoiseCdf.
  std::vector<Shift> shifts{{-1e-300, 0.0}, {0.0, 1.0 - alpha}, {1e-300, 0.0}};
  if (alpha == 0.0) return shifts;
  if (alpha == 1.0) shifts.clear();
  const double centre = noise.centre(1)[0];
  const double width = noise.width(1)[0];
  Lattice lattice;
  lattice.shape[0] = !std::isfinite(noise.covariance(1)(0, 0)) ? 16384 : (one_of_many ? 256 : 2048);
  lattice.steps[0][0] = width / (lattice.shape[0] == 2048 ? 32.0 : 8.0);
  if (!(width > 0.0)) {
    shifts.insert(shifts.end(), {{std::nextafter(centre, -infinity), 0.0},
                                 {centre, alpha},
                                 {std::nextafter(centre, infinity), 0.0}});
    return shifts;
  }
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

/// The law of the noise over all rows, ascending.
std::vector<Shift> pooled_shifts(const Sample& sample) {
  std::vector<Shift> pooled;
  for (const Group& group : sample.groups) {
    const double share = total_weight(group.data) / total_weight(sample);
    for (const Shift& shift : shifts_of(group.noise, sample.groups.size() > 4))
      pooled.push_back({shift.value, share * shift.share});
  }
  std::ranges::sort(pooled, {}, &Shift::value);
  return pooled;
}

/// The distribution function of ascending shifts, by the trapezoid rule. Steps would put a comb
/// into the bins about an atom or a pole.
class NoiseCdf {
 public:
  explicit NoiseCdf(std::span<const Shift> shifts) : shifts_(shifts) {
    for (double below = 0.0; const Shift& shift : shifts) {
      middles_.push_back(below + 0.5 * shift.share);
      below += shift.share;
    }
  }

  double operator()(double y) const {
    const auto k = static_cast<std::size_t>(
        std::ranges::upper_bound(shifts_, y, {}, &Shift::value) - shifts_.begin());
    if (k == 0 || k == shifts_.size()) return k == 0 ? 0.0 : 1.0;
    return std::lerp(middles_[k - 1], middles_[k],
                     (y - shifts_[k - 1].value) / (shifts_[k].value - shifts_[k - 1].value));
  }

 private:
  std::span<const Shift> shifts_;
  std::vector<double> middles_;
};

/// The mass of each bin under a distribution function. On a periodic axis it must count whole
/// turns, so that its differences are masses of arcs.
template <typename Cdf>
std::vector<double> bin_masses(std::span<const double> edges, const Bounds& bounds, Cdf cdf) {
  const double start = bounds.periodic ? cdf(bounds.lower) : 0.0;
  std::vector<double> masses;
  double below = 0.0;
  for (std::size_t k = 1; k < edges.size(); ++k) {
    const double next = k + 1 < edges.size() ? cdf(edges[k]) - start : 1.0;
    masses.push_back(std::max(next - std::exchange(below, next), 0.0));
  }
  return masses;
}

std::size_t bin_of(const Curve& curve, double value) {
  const auto inner = std::span(curve.edges).subspan(1, curve.edges.size() - 2);
  return static_cast<std::size_t>(std::ranges::lower_bound(inner, value) - inner.begin());
}

Curve observed_curve(const FittedColumn& column) {
  Curve curve{edges_for(*column.sample), {}, {}, {}};
  const std::size_t bins = curve.edges.size() - 1;
  const double weight = total_weight(*column.sample);
  curve.observed.resize(bins);
  curve.error.resize(bins);
  std::vector<double> cut(bins + 1);  // The share in the cells that each edge passes through.
  for (const auto& [data, noise] : column.sample->groups) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      const double extent = data.extents.empty() ? 0.0 : data.extents[i];
      const double start = data.points[i] - 0.5 * extent;
      const std::size_t last = bin_of(curve, start + extent);
      double given = 0.0;
      for (std::size_t bin = bin_of(curve, start); bin <= last; ++bin) {
        const double below = bin < last ? (curve.edges[bin + 1] - start) / extent : 1.0;
        const double share = below - std::exchange(given, below);
        curve.observed[bin] += share * data.weights[i] / weight;
        curve.error[bin] += share * data.squared_weights[i] / (weight * weight);
        if (bin < last) cut[bin + 1] += data.weights[i] / weight;
      }
    }
  }
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const double blur = std::hypot(tuning::cut_cell_error * std::hypot(cut[bin], cut[bin + 1]),
                                   tuning::least_bin_error * curve.observed[bin]);
    curve.error[bin] = std::sqrt(curve.error[bin] + blur * blur);
  }
  return curve;
}

std::vector<double> fitted_masses(const Curve& curve, const FittedLaw& law,
                                  std::span<const Shift> shifts) {
  const Bounds bounds = law.bounds()[0];
  return bin_masses(curve.edges, bounds, [&](double edge) {
    check_interrupt();
    double sum = 0.0;
    for (const auto& [value, share] : shifts) {
      const double x = wrapped(edge - value, bounds);
      const double turns = bounds.periodic ? (edge - value - x) / (bounds.upper - bounds.lower) : 0;
      sum += share * (law.cdf(x) + std::round(turns));
    }
    return sum;
  });
}

using Components = std::vector<std::vector<double>>;

/// Two of the fit's quantiles for each bin, and two places that a shift by `median` carries into
/// it.
std::vector<double> places_for(const Curve& curve, const FittedLaw& law, const Bounds& bounds,
                               double median) {
  const auto bins = static_cast<double>(curve.observed.size());
  std::vector<double> places;
  for (std::size_t k = 0; k < curve.observed.size(); ++k) {
    for (const double part : {0.25, 0.75}) {
      for (const double place : {law.quantile((static_cast<double>(k) + part) / bins),
                                 std::lerp(curve.edges[k], curve.edges[k + 1], part) - median})
        places.push_back(std::clamp(wrapped(place, bounds), bounds.lower, bounds.upper));
    }
  }
  return places;
}

/// Adds the bins' masses under this noise on a point, at each place whose bin `is_reached`.
void add_points(Components& components, const Curve& curve, const FittedLaw& law,
                const Bounds& bounds, std::span<const Shift> shifts, const auto& is_reached) {
  const NoiseCdf noise_cdf(shifts);
  const double median =
      std::ranges::find_if(shifts, [&](Shift at) { return noise_cdf(at.value) >= 0.5; })->value;
  const int turns = bounds.periodic ? tuning::most_turns : 0;
  const double period = bounds.periodic ? bounds.upper - bounds.lower : 0.0;
  for (const double x : places_for(curve, law, bounds, median)) {
    if (!is_reached(bin_of(curve, x + median))) continue;
    components.push_back(bin_masses(curve.edges, bounds, [&](double edge) {
      double sum = 0.0;
      for (int turn = -turns; turn <= turns; ++turn) sum += noise_cdf(edge - x + turn * period);
      return sum;
    }));
  }
}

/// Where the size of the noise depends on X, or was computed from the noisy value, the rows of one
/// size have no law of their own to test. Each place then takes the finest noise of any row in its
/// bin. Mixtures of those, past the bounds too, can stand for every wider noise, so no true one is
/// rejected.
void add_finest_points(Components& components, const Curve& curve, const FittedColumn& column) {
  const std::vector<Group>& groups = column.sample->groups;
  const Bounds bounds = column.law->bounds()[0];
  std::vector<double> widths(groups.size() + 1, infinity);
  std::vector<std::size_t> finest(curve.observed.size(), groups.size());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    widths[g] = groups[g].noise.width(1)[0];
    for (const double z : groups[g].data.points) {
      std::size_t& own = finest[bin_of(curve, z)];
      if (widths[g] < widths[own]) own = g;
    }
  }
  for (std::size_t g = 0; g < groups.size(); ++g) {
    if (std::ranges::find(finest, g) == finest.end()) continue;
    add_points(components, curve, *column.law, bounds.periodic ? bounds : Bounds{},
               pooled_shifts({{groups[g]}}), [&](std::size_t bin) { return finest[bin] == g; });
  }
}

/// Under a LevelError, the law of the means at each level is known.
void add_levels(Components& components, const Curve& curve, const FittedColumn& column) {
  std::map<double, double> shares;
  for (const auto& [data, noise] : column.sample->groups)
    shares[noise.by_level->readings] += total_weight(data) / total_weight(*column.sample);
  LevelError error = *column.sample->groups.front().noise.by_level;
  for (const double level : places_for(curve, *column.law, column.law->bounds()[0], 0.0)) {
    check_interrupt();
    components.push_back(bin_masses(curve.edges, {}, [&](double edge) {
      double sum = 0.0;
      for (const auto& [readings, share] : shares) {
        error.readings = readings;
        sum += share * chances_below(error, level, {&edge, 1}, 1e-3).front();
      }
      return sum;
    }));
  }
}

/// The likeliest mixture of the components: Kiefer and Wolfowitz's (1956) estimate, by EM steps
/// from even weights, with `first` more on the first. Momentum makes them worth twenty times as
/// many, which a pole needs.
std::vector<double> nearest_mixture(std::span<const std::vector<double>> components,
                                    std::span<const double> observed, double first) {
  std::vector<double> weights(components.size(),
                              (1.0 - first) / static_cast<double>(components.size()));
  weights[0] += first;
  std::vector<double> growths(components.size(), 1.0);
  for (int step = 0;; ++step) {
    std::vector<double> mixture(observed.size(), 1e-100);
    for (std::size_t c = 0; c < components.size(); ++c) {
      for (std::size_t k = 0; k < mixture.size(); ++k) mixture[k] += weights[c] * components[c][k];
    }
    if (step == tuning::check_steps) return mixture;
    for (std::size_t k = 0; k < mixture.size(); ++k) mixture[k] = observed[k] / mixture[k];
    const double momentum = std::min(step / (step + 10.0), 0.95);
    for (std::size_t c = 0; c < components.size(); ++c) {
      growths[c] =
          std::min(dot(components[c], mixture) * std::lerp(1.0, growths[c], momentum), 2.0);
      // The floor keeps the products from becoming subnormal, and slow.
      weights[c] = std::max(weights[c] * growths[c], 1e-100);
    }
  }
}

/// Sets the curve's expected masses, and returns those of the law that is nearest to the rows.
std::vector<double> nearest_masses(Curve& curve, const FittedColumn& column) {
  const Sample& sample = *column.sample;
  const bool by_level = has_level_errors(sample);
  if (by_level || !share_one_law(with_centred_noise(sample))) {
    Components components;
    (by_level ? add_levels : add_finest_points)(components, curve, column);
    return curve.expected = nearest_mixture(components, curve.observed, 0.0);
  }
  const std::vector<Shift> shifts = pooled_shifts(sample);
  curve.expected = fitted_masses(curve, *column.law, shifts);
  if (!has_noise(sample)) return curve.observed;
  Components components{curve.expected};
  add_points(components, curve, *column.law, column.law->bounds()[0], shifts,
             [](std::size_t) { return true; });
  return nearest_mixture(components, curve.observed, 0.5);
}

/// A bin's expected share is a mean over the m draws that an estimated law rests on, so its
/// variance is at most n / m times that of the observed share.
double variance_factor(const Sample& sample) {
  if (has_level_errors(sample)) return effective_size(sample) / trusted_size(sample);
  double draws = infinity;
  for (const Group& group : sample.groups) {
    for (const NoiseTerm& term : group.noise.terms) {
      if (term.draws > 0.0) draws = std::min(draws, term.draws);
    }
  }
  return 1.0 + effective_size(sample) / draws;
}

/// The chi-square of the bins merged `run` at a time, as a normal score (Wilson and Hilferty).
double score(const Curve& curve, std::span<const double> masses, double factor, std::size_t run) {
  double chi_square = 0.0;
  double freedom = -1.0;
  for (std::size_t start = 0; start < curve.observed.size(); start += run) {
    double observed = 0.0;
    double expected = 0.0;
    double variance = 0.0;
    for (std::size_t bin = start; bin < std::min(start + run, curve.observed.size()); ++bin) {
      observed += curve.observed[bin];
      expected += masses[bin];
      variance += factor * curve.error[bin] * curve.error[bin];
    }
    // Bins are cut to equal counts, so it is the expected share that varies, as a gamma variable.
    const double ratio = std::max(expected / observed, 1e-12);
    chi_square += 2.0 * observed * observed / variance * (ratio - 1.0 - std::log(ratio));
    freedom += 1.0;
  }
  if (freedom < 1.0) return -infinity;
  const double spread = 2.0 / (9.0 * freedom);
  return (std::cbrt(std::max(chi_square, 0.0) / freedom) - 1.0 + spread) / std::sqrt(spread);
}

}  // namespace

NoiseCheck check_columns(std::span<const FittedColumn> columns) {
  NoiseCheck check{-infinity, 1.0, {}};
  double tests = 0.0;
  for (const FittedColumn& column : columns) {
    Curve& curve = check.curves.emplace_back(observed_curve(column));
    const std::vector<double> nearest = nearest_masses(curve, column);
    const double factor = variance_factor(*column.sample);
    // Wide bins show a misfit that is broad, and narrow ones a misfit that is sharp.
    for (std::size_t run = 1; run == 1 || 6 * run <= curve.observed.size(); run *= 2) {
      check.statistic = std::max(check.statistic, score(curve, nearest, factor, run));
      tests += 1.0;
    }
  }
  check.p_value = std::min(1.0, tests * normal_mass(check.statistic, infinity));
  return check;
}

}  // namespace lepski::inline inference
