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

}  // namespace

// The number of positive readings is binomial, and given that number their sum is gamma.
std::vector<double> chances_below(const LevelError& error, double level,
                                  std::span<const double> edges, double blur) {
  const double all = error.readings;
  const double chance = level > 0.0 ? std::min(error.chance(level), 1.0 - 1e-15) : 0.0;
  std::vector<double> below(edges.size(), std::pow(1.0 - chance, all));
  if (chance == 0.0) return below;
  const double amount = level / chance;
  const double relative = error.amount_variance(amount) / (amount * amount);
  double log_share = all * std::log1p(-chance);
  for (int count = 1; count <= static_cast<int>(all); ++count) {
    log_share += std::log((all - count + 1.0) / count * chance / (1.0 - chance));
    if (log_share < -16.0) continue;
    const double shape = 1.0 / std::max(relative / count, blur * blur);
    for (std::size_t k = 0; k < edges.size(); ++k)
      below[k] += std::exp(log_share) * gamma_cdf(shape, edges[k] * shape * all / (count * amount));
  }
  return below;
}

}  // namespace noise
}  // namespace lepski
