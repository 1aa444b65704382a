// Division by the noise's transform D, with a ridge (Tikhonov regularisation; Hall and Meister
// 2007): 1 / D becomes conj(D) / (|D|^2 + ridge).
#pragma once

#include <algorithm>
#include <complex>

namespace lepski::inline noise {

/// A ridge that only keeps the fourth power of the inverse finite, where normal noise underflows.
inline constexpr double least_ridge = 1e-60;

/// Below 1 / n, |D|^2 is lost in the sampling error of n rows. A transform with no zeros is
/// inverted exactly, as in the papers.
inline double ridge_for(bool may_vanish, double rows, double least = least_ridge) {
  return may_vanish ? 1.0 / rows : least;
}

/// 1 / (|D|^2 + ridge): the factor by which the division multiplies the variance. Unlike the square
/// of the inverse it stays large where D vanishes, so a bandwidth that reaches there looks costly.
inline double ridge_gain(double power, double ridge) { return 1.0 / (power + ridge); }

inline std::complex<double> ridge_inverse(std::complex<double> transform, double ridge) {
  return std::conj(transform) * ridge_gain(std::norm(transform), ridge);
}

/// Whether a filter that multiplies the variance by `gain` can only add error. No transform of a
/// density exceeds 1, and that of n rows has variance 1 / n, so this is gain > n. The least limit
/// leaves a handful of rows some bandwidths.
inline bool swamps(double gain, double rows) {
  constexpr double least_limit = 4.0;
  return !(gain <= std::max(rows, least_limit) * (1.0 + 1e-9));
}

}  // namespace lepski::inline noise
