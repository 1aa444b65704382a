// The error is no convolution, but the chance of a mean given the level is known. So the levels'
// law is fitted by likelihood, with a log-density that is a penalised spline (Eilers and Marx 1996)
// in the log of the level. The penalty draws it towards a lognormal or a gamma law, and the fits
// under several penalties are averaged by their evidence.
#include "estimators/automatic/noisy/levels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <numeric>

#include "base/bisection.hpp"
#include "base/linear_algebra.hpp"
#include "base/products.hpp"
#include "base/spline.hpp"
#include "base/threads.hpp"
#include "estimators/automatic/noisy/constants.hpp"
#include "grid/binned_grid.hpp"
#include "mixture/model_average.hpp"
#include "noise/level_error.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline automatic {
namespace {

using Vector = std::vector<double>;

constexpr std::size_t cells = 160, knots = 43, most_bins = 64;
constexpr double cells_per_knot = cells / (knots - 3.0);

/// Cells of equal width in the log of the level.
struct LogCells {
  double lower = 0.0, step = 0.0;

  [[nodiscard]] double at(double place) const { return std::exp(lower + step * place); }
};

LogCells cells_for(std::span<const Tally> means, double mean, const Bounds& bounds) {
  const bool zeros = means.front().value <= 0.0;
  const auto positive = means.subspan(zeros ? 1 : 0);
  double lowest = positive[positive.size() / 500].value / 1.2;
  if (zeros) lowest = std::min(lowest, 0.004 * mean);
  const double highest = std::min(1.2 * means.back().value, bounds.upper);
  lowest = std::min(std::max(lowest, bounds.lower), 0.99 * highest);
  return {std::log(lowest), std::log(highest / lowest) / cells};
}

/// Zero, and then points midway between distinct means, so that no bin falls between rounded ones.
Vector edges_for(std::span<const Tally> means, const LogCells& grid) {
  const double ratio = std::exp(grid.step * cells / most_bins);
  Vector edges{0.0};
  for (std::size_t k = 1; k < means.size(); ++k) {
    const double edge = std::midpoint(means[k - 1].value, means[k].value);
    if (means[k - 1].value > 0.0 && edge > std::max(ratio * edges.back(), grid.at(0.0)))
      edges.push_back(edge);
  }
  return edges;
}

/// Poisson counts of the means in bins, for each number of readings, and what each level adds to
/// their expectations. Those of all levels add up to the number of rows.
struct Counts {
  Vector observed;
  std::vector<Vector> by_level;
};

Counts counts_of(const Sample& sample, std::span<const double> levels, const Vector& edges,
                 double blur) {
  const double rows_per_weight = trusted_size(sample) / total_weight(sample);
  std::map<double, Vector> by_readings;
  for (const auto& [data, noise] : sample.groups) {
    Vector& bins = by_readings[noise.by_level->readings];
    bins.resize(edges.size() + 1);
    for (std::size_t i = 0; i < data.size(); ++i) {
      const auto bin = std::ranges::lower_bound(edges, data.points[i]) - edges.begin();
      bins[static_cast<std::size_t>(bin)] += rows_per_weight * data.weights[i];
    }
  }
  Counts counts{{}, std::vector<Vector>(levels.size())};
  LevelError error = *sample.groups.front().noise.by_level;
  for (const auto& [readings, bins] : by_readings) {
    error.readings = readings;
    counts.observed.insert(counts.observed.end(), bins.begin(), bins.end());
    const double rows = std::reduce(bins.begin(), bins.end());
    for (std::size_t k = 0; k < levels.size(); ++k) {
      check_interrupt();
      Vector chances = chances_below(error, levels[k], edges, blur);
      chances.push_back(1.0);
      std::adjacent_difference(chances.begin(), chances.end(), chances.begin());
      for (const double chance : chances)
        counts.by_level[k].push_back(rows * (std::max(chance, 0.0) + tuning::stray_chance));
    }
  }
  return counts;
}

/// The terms of the log-masses, on the cells and then the atoms: the B-splines, the level itself,
/// and one for each atom.
std::vector<Vector> terms_for(std::span<const double> levels, double mean) {
  std::vector<Vector> terms(knots + 1 + levels.size() - cells, Vector(levels.size()));
  for (std::size_t k = 0; k < cells; ++k) {
    const double place = (static_cast<double>(k) + 0.5) / cells_per_knot;
    const std::array<double, 4> weights = spline_weights(place - std::floor(place));
    for (std::size_t j = 0; j < 4; ++j) terms[static_cast<std::size_t>(place) + j][k] = weights[j];
    terms[knots][k] = levels[k] / mean;
  }
  for (std::size_t k = cells; k < levels.size(); ++k) terms[knots + 1 + k - cells][k] = 1.0;
  return terms;
}

/// The laws that a penalty leaves free. A lognormal one's spline has no third differences. A gamma
/// one's has no second differences, beside a multiple of the level.
enum class Family : std::uint8_t { lognormal, gamma };

/// Those differences have this `deviation`, and the rest is all but free.
Matrix precision_for(Family family, std::size_t size, double deviation) {
  const Vector difference = family == Family::gamma ? Vector{1, -2, 1} : Vector{1, -3, 3, -1};
  Matrix precision(size);
  for (std::size_t p = 0; p < size; ++p) precision(p, p) = p > knots ? 0.05 : 1e-6;
  if (family == Family::lognormal) precision(knots, knots) = 1e12;
  for (std::size_t first = 0; first + difference.size() <= knots; ++first) {
    for (std::size_t p = 0; p < difference.size(); ++p) {
      for (std::size_t q = 0; q < difference.size(); ++q)
        precision(first + p, first + q) += difference[p] * difference[q] / (deviation * deviation);
    }
  }
  return precision;
}

struct Spline {
  Vector coefficients, masses, expected, pull;
  double log_posterior = 0.0, log_evidence = 0.0;
};

void add_multiple(std::span<double> sum, double factor, std::span<const double> values) {
  for (std::size_t i = 0; i < sum.size() && factor != 0.0; ++i) sum[i] += factor * values[i];
}

struct SplineFitter {
  const Counts& counts;
  const std::vector<Vector>& terms;
  Matrix precision;

  [[nodiscard]] Spline evaluate(Vector coefficients) const {
    const std::size_t size = terms.size();
    Spline fit{std::move(coefficients), Vector(counts.by_level.size()),
               Vector(counts.observed.size(), 1e-100), Vector(size)};
    for (std::size_t p = 0; p < size; ++p) {
      add_multiple(fit.masses, fit.coefficients[p], terms[p]);
      fit.pull[p] = dot({&precision.values[p * size], size}, fit.coefficients);
    }
    for (std::size_t k = 0; k < fit.masses.size(); ++k) {
      fit.masses[k] = std::exp(std::clamp(fit.masses[k], -100.0, 10.0));
      add_multiple(fit.expected, fit.masses[k], counts.by_level[k]);
    }
    fit.log_posterior = -0.5 * dot(fit.pull, fit.coefficients);
    for (std::size_t i = 0; i < fit.expected.size(); ++i)
      fit.log_posterior += counts.observed[i] * std::log(fit.expected[i]) - fit.expected[i];
    return fit;
  }

  /// The information, and the gradient of the log-posterior.
  [[nodiscard]] std::pair<Matrix, Vector> curvature(const Spline& fit) const {
    const std::size_t bins = fit.expected.size();
    Vector slopes(terms.size() * bins), weights(bins), ratios(bins), gradient;
    for (std::size_t i = 0; i < bins; ++i) {
      weights[i] = 1.0 / fit.expected[i];
      ratios[i] = counts.observed[i] * weights[i] - 1.0;
    }
    for (std::size_t p = 0; p < terms.size(); ++p) {
      const std::span<double> slope(&slopes[p * bins], bins);
      for (std::size_t k = 0; k < fit.masses.size(); ++k)
        add_multiple(slope, terms[p][k] * fit.masses[k], counts.by_level[k]);
      gradient.push_back(dot(slope, ratios) - fit.pull[p]);
    }
    Matrix information = precision;
    add_weighted_products(slopes.data(), weights, information);
    return {std::move(information), std::move(gradient)};
  }

  /// The posterior mode by Fisher scoring, with Laplace's approximation to the evidence.
  [[nodiscard]] Spline fit(Vector coefficients) const {
    constexpr int most_steps = 60, most_halvings = 20;
    Spline fit = evaluate(std::move(coefficients));
    fit.log_evidence = fit.log_posterior - 1e3;
    const std::optional<Matrix> prior = cholesky(precision);
    for (int steps = 0; prior; ++steps) {
      check_interrupt();
      const auto [information, gradient] = curvature(fit);
      const std::optional<Matrix> factor = cholesky(information);
      if (!factor) break;
      fit.log_evidence =
          fit.log_posterior + 0.5 * (log_determinant(*prior) - log_determinant(*factor));
      Vector step = gradient;
      solve_cholesky(*factor, step);
      if (dot(step, gradient) < 0.01 || steps == most_steps) break;
      Spline trial;
      for (int halvings = 0; halvings < most_halvings; ++halvings) {
        Vector moved = fit.coefficients;
        add_multiple(moved, std::ldexp(1.0, -halvings), step);
        trial = evaluate(std::move(moved));
        if (trial.log_posterior > fit.log_posterior) break;
      }
      if (!(trial.log_posterior > fit.log_posterior)) break;
      fit = std::move(trial);
    }
    return fit;
  }
};

/// The coefficients of the family's law with this mean and relative variance.
Vector start_for(Family family, std::size_t size, const LogCells& grid, double mean,
                 double relative) {
  const double variance = std::log1p(relative), shape = 1.0 / relative;
  Vector coefficients(size, -3.0);
  for (std::size_t p = 0; p < knots; ++p) {
    const double u = std::log(grid.at(cells_per_knot * (static_cast<double>(p) - 1.0)) / mean);
    coefficients[p] = std::log(0.4 * grid.step / std::sqrt(variance)) +
                      (family == Family::gamma ? shape * (u + 1.0)
                                               : -0.5 * std::pow(u + 0.5 * variance, 2) / variance);
  }
  coefficients[knots] = family == Family::gamma ? -shape : 0.0;
  return coefficients;
}

Vector averaged_masses(const Counts& counts, const std::vector<Vector>& terms, const LogCells& grid,
                       double mean, double relative) {
  const double knot_step = grid.step * cells_per_knot / std::sqrt(std::log1p(relative));
  std::vector<Vector> fits;
  Vector scores;
  for (const Family family : {Family::lognormal, Family::gamma}) {
    Vector coefficients = start_for(family, terms.size(), grid, mean, relative);
    const double least =
        tuning::least_spline_roughness * std::pow(knot_step, family == Family::gamma ? 1.5 : 2.5);
    double charge = 0.0, best = -std::numeric_limits<double>::infinity();
    for (int k = 0; k < tuning::spline_penalties; ++k) {
      const Matrix precision = precision_for(family, terms.size(), std::ldexp(least, k));
      Spline fit = SplineFitter{counts, terms, precision}.fit(coefficients);
      // Each family has two free parameters, so neither is charged for its flat prior on them.
      if (k == 0) charge = fit.log_posterior - fit.log_evidence;
      coefficients = std::move(fit.coefficients);
      fits.push_back(std::move(fit.masses));
      scores.push_back(fit.log_evidence + charge - tuning::spline_roughness_cost * k);
      best = std::max(best, scores.back());
      if (scores.back() < best - 8.0) break;
    }
  }
  const Vector weights = model_weights(scores, 1.0);
  Vector masses(fits.front().size());
  for (std::size_t k = 0; k < fits.size(); ++k) add_multiple(masses, weights[k], fits[k]);
  normalise_masses(masses);
  return masses;
}

/// The nearest law, in relative entropy, that has this mean. The rows' mean needs no model, while
/// a fitted tail can move the law's far from it.
Vector with_mean(const Vector& masses, const Vector& levels, double mean) {
  const double top = std::ranges::max(levels);
  Vector tilted(masses.size());
  const auto reaches = [&](double slope) {
    for (std::size_t k = 0; k < masses.size(); ++k)
      tilted[k] = masses[k] * std::exp(slope * levels[k] / top);
    normalise_masses(tilted);
    return dot(tilted, levels) >= mean;
  };
  reaches(first_true(reaches, -20.0, 20.0));
  return tilted;
}

WeightedPoints quantiles_of(std::span<const double> masses, const LogCells& grid) {
  Vector below(cells + 1);
  std::partial_sum(masses.begin(), masses.end(), below.begin() + 1);
  WeightedPoints rows;
  rows.rows = tuning::level_quantiles;
  for (std::size_t i = 0; i < tuning::level_quantiles; ++i) {
    const double share = below.back() * (static_cast<double>(i) + 0.5) / tuning::level_quantiles;
    const auto cell =
        static_cast<std::size_t>(std::ranges::lower_bound(below, share) - below.begin() - 1);
    rows.points.push_back(
        grid.at(static_cast<double>(cell) + (share - below[cell]) / masses[cell]));
  }
  rows.weights.assign(rows.points.size(), 1.0);
  rows.squared_weights = rows.weights;
  measure_range(rows);
  return rows;
}

}  // namespace

bool has_level_errors(const Sample& sample) {
  return std::ranges::all_of(sample.groups,
                             [](const Group& group) {
                               return group.noise.by_level && group.noise.alpha == 1.0 &&
                                      group.data.lower[0] >= 0.0;
                             }) &&
         range_of(sample, 0).width() > 0.0;
}

double trusted_size(const Sample& sample) {
  const double mean = moments(pooled(sample)).mean[0];
  double doubt = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    const LevelError& error = *noise.by_level;
    const double zeros = std::sqrt(1.0 - error.chance(0.5 * mean));
    doubt += total_weight(data) / error.readings *
             (1.0 / tuning::trusted_amounts + zeros / tuning::trusted_zeros);
  }
  return 1.0 / (1.0 / effective_size(sample) + doubt / total_weight(sample));
}

PointMasses law_of_levels(const Sample& sample, std::span<const double> atoms,
                          const Bounds& bounds) {
  const Moments signal = signal_moments(sample);
  const double mean = signal.mean[0];
  const std::vector<Tally> means = tallies(sample, 0);
  const LogCells grid = cells_for(means, mean, bounds);
  Vector levels;
  for (std::size_t k = 0; k < cells; ++k) levels.push_back(grid.at(static_cast<double>(k) + 0.5));
  levels.insert(levels.end(), atoms.begin(), atoms.end());
  const double variance =
      std::max(signal.covariance(0, 0), 0.25 * moments(pooled(sample)).covariance(0, 0));
  Vector masses =
      averaged_masses(counts_of(sample, levels, edges_for(means, grid), 0.7 * grid.step),
                      terms_for(levels, mean), grid, mean, variance / (mean * mean));
  masses = with_mean(masses, levels, mean);
  PointMasses law{.atoms = {},
                  .rest = {{{quantiles_of(std::span(masses).first(cells), grid), {}}}}};
  for (std::size_t k = 0; k < atoms.size(); ++k)
    law.atoms.push_back({{atoms[k]}, masses[cells + k]});
  return law;
}

}  // namespace lepski::inline automatic
