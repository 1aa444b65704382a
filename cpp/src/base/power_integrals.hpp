// Integrals of powers, from which the moments of splines and of normal densities are made.
#pragma once

#include <array>
#include <cstddef>

namespace lepski::inline base {

inline constexpr int max_moment_order = 8;

using EvenMoments = std::array<double, max_moment_order / 2 + 1>;

inline double raised(double base, int power) {
  double result = 1.0;
  for (int k = 0; k < power; ++k) result *= base;
  return result;
}

/// E (shift + scale V)^power for a symmetric V.
inline double shifted_moment(const EvenMoments& moments, int power, double shift, double scale) {
  double sum = 0.0;
  double binomial = 1.0;
  for (int k = 0; k <= power; k += 2) {
    sum += binomial * moments[static_cast<std::size_t>(k / 2)] * raised(scale, k) *
           raised(shift, power - k);
    binomial *= static_cast<double>((power - k) * (power - k - 1)) / ((k + 1) * (k + 2));
  }
  return sum;
}

/// Six-point Gauss-Legendre, exact to degree 11.
template <typename Function>
double integral(double lower, double upper, Function function) {
  constexpr std::array nodes{0.2386191860831969, 0.6612093864662645, 0.9324695142031521};
  constexpr std::array weights{0.4679139345726910, 0.3607615730481386, 0.1713244923791704};
  const double middle = 0.5 * (lower + upper);
  const double half = 0.5 * (upper - lower);
  double sum = 0.0;
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    sum += weights[k] * (function(middle - half * nodes[k]) + function(middle + half * nodes[k]));
  }
  return half * sum;
}

}  // namespace lepski::inline base
