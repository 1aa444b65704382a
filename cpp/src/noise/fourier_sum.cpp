#include "noise/fourier_sum.hpp"

#include <cmath>

#include "base/messages.hpp"
#include "base/threads.hpp"
#include "noise/trigonometry.hpp"

namespace lepski::inline noise {
namespace {

using Complex = std::complex<double>;

LEPSKI_CLONES Complex sum_points(const double* points, const double* amounts, std::size_t count,
                                 double frequency) {
  double real = 0.0;
  double imaginary = 0.0;
#pragma omp simd reduction(+ : real, imaginary)
  for (std::size_t k = 0; k < count; ++k) {
    const Phasor turn = simd_phasor(frequency * points[k]);
    real += amounts[k] * turn.cosine;
    imaginary += amounts[k] * turn.sine;
  }
  return {real, imaginary};
}

LEPSKI_CLONES Complex sum_bars(const double* edges, const double* amounts, std::size_t count,
                               double frequency) {
  double real = 0.0;
  double imaginary = 0.0;
#pragma omp simd reduction(+ : real, imaginary)
  for (std::size_t k = 0; k < count; ++k) {
    const Phasor turn = simd_phasor(0.5 * frequency * (edges[k] + edges[k + 1]));
    const double half = std::abs(0.5 * frequency * (edges[k + 1] - edges[k])) + 1e-100;
    const double size = amounts[k] * simd_phasor(half).sine / half;
    real += size * turn.cosine;
    imaginary += size * turn.sine;
  }
  return {real, imaginary};
}

std::vector<Complex> at_each(std::span<const double> frequencies, std::size_t terms,
                             const auto& sum) {
  std::vector<Complex> values(frequencies.size());
  parallel_for(values.size(), (1U << 17U) / (terms + 1), [&](auto begin, auto end, int) {
    for (std::size_t i = begin; i < end; ++i) values[i] = sum(frequencies[i]);
  });
  return values;
}

}  // namespace

std::vector<Complex> fourier_sum(std::span<const double> points, std::span<const double> amounts,
                                 std::span<const double> frequencies) {
  if (points.size() != amounts.size()) refuse("a Fourier sum needs one amount for each point");
  return at_each(frequencies, amounts.size(), [&](double frequency) {
    return sum_points(points.data(), amounts.data(), amounts.size(), frequency);
  });
}

std::vector<Complex> histogram_transform(std::span<const double> edges,
                                         std::span<const double> amounts,
                                         std::span<const double> frequencies) {
  if (edges.size() != amounts.size() + 1) refuse("a histogram needs one more edge than amounts");
  return at_each(frequencies, amounts.size(), [&](double frequency) {
    return sum_bars(edges.data(), amounts.data(), amounts.size(), frequency);
  });
}

}  // namespace lepski::inline noise
