#include "base/products.hpp"

#include <algorithm>
#include <array>

#include "base/simd.hpp"

namespace lepski::inline base {
namespace {

LEPSKI_CLONES void weighted_products(const double* rows, std::span<const double> weights,
                                     std::size_t row_count, double* products) {
  const std::size_t count = weights.size();
  for (std::size_t p = 0; p < row_count; ++p) {
    const double* own = rows + p * count;
    for (std::size_t q = 0; q <= p; q += 4) {
      const auto row = [&](std::size_t k) { return rows + std::min(q + k, p) * count; };
      const double *first = row(0), *second = row(1), *third = row(2), *fourth = row(3);
      double a = 0.0, b = 0.0, c = 0.0, d = 0.0;
#pragma omp simd reduction(+ : a, b, c, d)
      for (std::size_t i = 0; i < count; ++i) {
        const double weighted = weights[i] * own[i];
        a += weighted * first[i];
        b += weighted * second[i];
        c += weighted * third[i];
        d += weighted * fourth[i];
      }
      const std::array<double, 4> sums{a, b, c, d};
      for (std::size_t k = 0; k < 4 && q + k <= p; ++k) products[p * row_count + q + k] += sums[k];
    }
  }
}

LEPSKI_CLONES double sum_of_products(const double* first, const double* second, std::size_t count) {
  double sum = 0.0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < count; ++i) sum += first[i] * second[i];
  return sum;
}

}  // namespace

void add_weighted_products(const double* rows, std::span<const double> weights, Matrix& products) {
  weighted_products(rows, weights, products.size, products.values.data());
}

double dot(std::span<const double> first, std::span<const double> second) {
  return sum_of_products(first.data(), second.data(), first.size());
}

}  // namespace lepski::inline base
