#include "select/lp_norm.hpp"

#include <cmath>
#include <cstddef>

#include "base/simd.hpp"

namespace lepski::inline select {
namespace {

/// Dividing by the largest value keeps every power in range.
template <typename Value, typename Weight>
LEPSKI_INLINE double norm_of(std::size_t size, Value value, Weight weight, double p) {
  double peak = 1e-300;
#pragma omp simd reduction(max : peak)
  for (std::size_t i = 0; i < size; ++i) {
    peak = std::abs(value(i)) > peak ? std::abs(value(i)) : peak;
  }
  if (peak == 1e-300) return 0.0;
  const double scale = 1.0 / peak;
  double sum = 0.0;
  // NOLINTNEXTLINE(bugprone-branch-clone): it cannot see into simd loops.
  if (p == 1.0 || p == 2.0 || p == 4.0) {
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < size; ++i) {
      const double share = std::abs(value(i)) * scale;
      const double square = share * share;
      sum += weight(i) * (p == 1.0 ? share : square) * (p == 4.0 ? square : 1.0);
    }
  } else {
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < size; ++i) {
      sum += weight(i) * simd_exp(p * simd_log(std::abs(value(i)) * scale + 1e-300));
    }
  }
  return peak * std::pow(sum, 1.0 / p);
}

constexpr auto unit_weight = [](std::size_t /*index*/) { return 1.0; };

}  // namespace

LEPSKI_CLONES double lp_norm(std::span<const double> values, std::span<const double> weights,
                             double p) {
  const auto value = [values](std::size_t i) { return values[i]; };
  if (weights.empty()) return norm_of(values.size(), value, unit_weight, p);
  return norm_of(values.size(), value, [weights](std::size_t i) { return weights[i]; }, p);
}

LEPSKI_CLONES double lp_distance(std::span<const double> first, std::span<const double> second,
                                 double p) {
  const auto gap = [first, second](std::size_t i) { return first[i] - second[i]; };
  return norm_of(first.size(), gap, unit_weight, p);
}

}  // namespace lepski::inline select
