#include "noise/level_error.hpp"

#include <algorithm>
#include <cmath>

namespace lepski {

double LevelError::chance(double level) const {
  return -std::expm1(-std::exp(chance_offset + chance_power * std::log(level)));
}

double LevelError::amount_variance(double amount) const {
  return std::exp(variance_offset + variance_power * std::log(amount));
}

double LevelError::variance(double level) const {
  const double share = chance(level), amount = level / share;
  return share * (amount_variance(amount) + (1.0 - share) * amount * amount) / readings;
}

inline namespace noise {
namespace {

/// The distribution function of the gamma law of unit scale, by its power series.
double gamma_cdf(double shape, double x) {
  const double reach = 7.0 * std::sqrt(shape);
  if (x > shape + reach + 20.0) return 1.0;
  if (!(x > std::max(shape - reach, 0.0))) return 0.0;
  double sum = 1.0, term = 1.0;
  for (int k = 1; term > 1e-12 * sum; ++k) {
    term *= x / (shape + k);
    sum += term;
  }
  return sum * std::exp(shape * std::log(x) - x - std::lgamma(shape + 1.0));
}

/// The number of positive readings is binomial, and given that number the mean is gamma. Calls
/// visit(log of the number's chance, the gamma law's mean, its relative variance) for each number
/// above zero, and returns the log of the chance of zero.
double each_count(const LevelError& error, double level, const auto& visit) {
  const double all = error.readings;
  const double chance = level > 0.0 ? std::min(error.chance(level), 1.0 - 1e-15) : 0.0;
  if (chance == 0.0) return 0.0;
  const double amount = level / chance;
  const double relative = error.amount_variance(amount) / (amount * amount);
  const double log_none = all * std::log1p(-chance);
  double log_share = log_none;
  for (int count = 1; count <= static_cast<int>(all); ++count) {
    log_share += std::log((all - count + 1.0) / count * chance / (1.0 - chance));
    if (log_share >= -16.0) visit(log_share, count * amount / all, relative / count);
  }
  return log_none;
}

}  // namespace

std::vector<double> chances_below(const LevelError& error, double level,
                                  std::span<const double> edges, double blur) {
  std::vector<double> below(edges.size());
  const double log_none =
      each_count(error, level, [&](double log_share, double centre, double relative) {
        const double shape = 1.0 / std::max(relative, blur * blur);
        for (std::size_t k = 0; k < edges.size(); ++k)
          below[k] += std::exp(log_share) * gamma_cdf(shape, edges[k] * shape / centre);
      });
  for (double& chance : below) chance += std::exp(log_none);
  return below;
}

double log_chance(const LevelError& error, double level, double mean) {
  double sum = 0.0;
  const double log_none =
      each_count(error, level, [&](double log_share, double centre, double relative) {
        if (mean == 0.0) return;
        const double shape = 1.0 / relative, x = mean * shape / centre;
        sum += std::exp(log_share + shape * std::log(x) - x - std::lgamma(shape));
      });
  return mean == 0.0 ? log_none : std::log(sum / mean);
}

}  // namespace noise
}  // namespace lepski
