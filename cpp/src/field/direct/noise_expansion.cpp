#include "field/direct/noise_expansion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lepski::inline field {
namespace {

using Polynomial = std::vector<double>;

constexpr double tolerable_error = 1e-3;
constexpr std::size_t most_terms = 96;
// Cancellation between larger coefficients would leave fewer than five digits.
constexpr double largest_coefficient = 1e10;

double unit_frequency(const Noise& noise, std::size_t axis) {
  const double extent = noise_extent(noise, axis);
  return extent > 0 ? 1 / extent : 1.0;
}

// Whether (D - floor) / (1 - floor) is a product over the axes, tried at scattered frequencies.
bool is_product(const Noise& noise, double floor) {
  constexpr std::size_t probes = 12;
  const std::size_t dimension = noise.offset.size();
  std::vector<double> frequencies(probes * dimension);
  std::vector<double> on_axis(probes);
  Spectrum product(probes, 1.0);
  for (std::size_t j = 0; j < dimension; ++j) {
    const double top = 3 * unit_frequency(noise, j) / std::sqrt(static_cast<double>(dimension));
    for (std::size_t k = 0; k < probes; ++k) {
      const auto index = static_cast<double>(k * dimension + j + 1);
      frequencies[k * dimension + j] = on_axis[k] = top * std::sin(index * index);
    }
    const Spectrum factor = transform_along(noise, j, on_axis);
    for (std::size_t k = 0; k < probes; ++k) product[k] *= (factor[k] - floor) / (1 - floor);
  }
  const Spectrum joint = noise.transform(frequencies, dimension);
  for (std::size_t k = 0; k < probes; ++k) {
    if (std::abs(floor + (1 - floor) * product[k] - joint[k]) > 1e-9) return false;
  }
  return true;
}

// The least value of phi, or 0 if that is less; nothing if phi is not real.
std::optional<double> least_real_value(const Noise& noise) {
  const double alpha = noise.alpha;
  double least = 0.0;
  std::vector<double> frequencies(256);
  for (std::size_t j = 0; j < noise.offset.size(); ++j) {
    const double step = unit_frequency(noise, j) / 16;
    for (std::size_t k = 0; k < frequencies.size(); ++k) {
      frequencies[k] = step * static_cast<double>(k);
    }
    for (const Complex value : transform_along(noise, j, frequencies)) {
      if (std::abs(value.imag()) > 1e-12) return std::nullopt;
      least = std::min(least, (value.real() - 1 + alpha) / alpha);
    }
  }
  return least;
}

// Each series comes with its relative error.
std::pair<Polynomial, double> geometric_series(double alpha, double wanted_error) {
  const double ratio = alpha / (1 - alpha);
  Polynomial series{1 / (1 - alpha)};
  double error = ratio;
  while (error > wanted_error && series.size() < most_terms) {
    error *= ratio;
    series.push_back(-ratio * series.back());
  }
  return {series, error};
}

// On [least, 1] put phi = middle + half y. Then 1 / (a + b y) is
// (1 + 2 sum_k (-ratio)^k T_k(y)) / sqrt(a^2 - b^2), which converges whenever D has no zero.
std::pair<Polynomial, double> chebyshev_series(double alpha, double least, double wanted_error) {
  const double middle = (1 + least) / 2;
  const double half = (1 - least) / 2;
  const double a = 1 - alpha + alpha * middle;
  const double b = alpha * half;
  if (a <= b) return {{}, 1.0};
  const double root = std::sqrt(a * a - b * b);
  const double ratio = (a - root) / b;

  Polynomial series{1 / root};
  Polynomial previous{1.0};
  Polynomial current{-middle / half, 1 / half};
  double weight = -ratio;
  const auto error = [&] { return 2 * std::abs(weight) / ((1 - ratio) * root); };
  while (error() > wanted_error && series.size() < most_terms &&
         std::abs(weight) * std::ranges::max(current) < largest_coefficient) {
    series.push_back(0.0);
    Polynomial next(current.size() + 1);
    for (std::size_t k = 0; k < current.size(); ++k) {
      series[k] += 2 * weight * current[k] / root;
      next[k] -= 2 * middle / half * current[k] + (k < previous.size() ? previous[k] : 0.0);
      next[k + 1] += 2 / half * current[k];
    }
    previous = std::exchange(current, next);
    weight *= -ratio;
  }
  return {series, error()};
}

}  // namespace

Spectrum transform_along(const Noise& noise, std::size_t axis,
                         std::span<const double> frequencies) {
  return (noise.none() ? noise : noise.marginal(axis)).transform(frequencies, 1);
}

double noise_extent(const Noise& noise, std::size_t axis) {
  if (noise.none()) return 0.0;
  const std::size_t dimension = noise.offset.size();
  return std::abs(noise.centre(dimension)[axis]) + noise.width(dimension)[axis];
}

std::optional<std::vector<double>> expand_inverse(const Noise& noise, double wanted_error) {
  if (noise.none() || noise.offset.size() == 1 || is_product(noise, 0.0)) return Polynomial{};
  const double alpha = noise.alpha;
  if (alpha == 1 || !is_product(noise, 1 - alpha)) return std::nullopt;
  const std::optional<double> least = least_real_value(noise);
  auto [series, error] =
      least ? chebyshev_series(alpha, *least, wanted_error) : geometric_series(alpha, wanted_error);
  if (!(error <= std::max(tolerable_error, wanted_error))) return std::nullopt;
  return std::move(series);
}

}  // namespace lepski::inline field
