// Direct sums against closed forms, and the printed grid against its definition.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "base/linear_algebra.hpp"
#include "field/direct/summation.hpp"
#include "lepski/summary.hpp"
#include "select/printed_majorants.hpp"

namespace lepski {
namespace {

std::vector<double> scattered(std::size_t count, double width, unsigned seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-width, width);
  std::vector<double> values(count);
  for (double& value : values) value = uniform(random);
  return values;
}

Sample sample_of(const std::vector<double>& rows, std::size_t dimension, const Noise& noise = {}) {
  Summary summary;
  summary.add(Rows(rows, dimension));
  return {{{summary.data(), noise}}};
}

/// Checks the sum against the mean over the rows of term(x - row), to a share of its largest value.
template <typename Term>
void check_against(const DirectSum& sum, const std::vector<double>& points, double tolerance,
                   const Term& term) {
  const WeightedPoints& data = sum.sample.groups.front().data;
  const std::vector<double> found = sum.values(points);
  std::vector<double> gap(data.dimension);
  double largest = 0.0;
  double worst = 0.0;
  for (std::size_t q = 0; q < found.size(); ++q) {
    double expected = 0.0;
    for (std::size_t i = 0; i < data.size(); ++i) {
      for (std::size_t j = 0; j < gap.size(); ++j)
        gap[j] = points[q * gap.size() + j] - data.point(i)[j];
      expected += data.weights[i] * term(gap) / sum.total_weight;
    }
    REQUIRE(std::isfinite(found[q]));
    largest = std::max(largest, std::abs(expected));
    worst = std::max(worst, std::abs(expected - found[q]));
  }
  CHECK(largest > 0);
  CHECK(worst <= tolerance * largest);
}

TEST_CASE("a direct sum skips only the rows out of reach") {
  for (const std::size_t dimension : {1U, 2U, 3U}) {
    DirectSum sum = sum_over(sample_of(scattered(1500 * dimension, 10, 1), dimension),
                             Kernel::boxes(8), std::vector<double>(dimension, 2.0));
    sum.order.assign(dimension, 0);
    sum.order.back() = 1;
    const auto term = [&](const std::vector<double>& gap) {
      double product = 0.5;
      for (std::size_t j = 0; j < dimension; ++j) {
        product *= std::abs(gap[j]) < 2 ? sum.kernel.derivative(gap[j] / 2, sum.order[j]) / 2 : 0.0;
      }
      return product;
    };
    check_against(sum, scattered(70 * dimension, 12, 2), 1e-6, term);
    sum.total_weight *= 3;  // Isolated rows, whose kernels are cut shorter.
    check_against(sum, scattered(70 * dimension, 12, 2), 1e-5, term);
  }
}

TEST_CASE("a direct sum undoes correlated noise on the data's own axes") {
  for (const std::size_t dimension : {2U, 3U}) {
    Matrix noise(dimension, 0.1);
    for (double& entry : noise.values) entry += 0.05;
    Matrix left(dimension, 1.0);
    std::ranges::transform(left.values, noise.values, left.values.begin(), std::minus());
    const Matrix factor = *cholesky(left);
    const DirectSum sum = sum_over(
        sample_of(scattered(40 * dimension, 3, 1), dimension, Noise::correlated_normal(noise)),
        Kernel::gaussian(), std::vector<double>(dimension, 1.0));
    check_against(sum, scattered(30 * dimension, 3, 2), 1e-3, [&](std::vector<double> gap) {
      solve_lower(factor, gap);
      double exponent = log_determinant(factor);
      for (const double z : gap) exponent += z * z + std::log(2 * std::numbers::pi);
      return std::exp(-exponent / 2);
    });
  }
}

TEST_CASE("a direct sum has the closed form under skewed noise") {
  const double h = 0.4;
  const double scale = 0.5;
  const DirectSum sum = sum_over(sample_of(scattered(50, 3, 1), 1, Noise::gamma({2}, {scale})),
                                 Kernel::gaussian(), {h});
  check_against(sum, scattered(40, 4, 2), 1e-6, [&](const std::vector<double>& gap) {
    const auto slope = [&](int times) {
      return sum.kernel.derivative(-gap[0] / h, times) / std::pow(h, times + 1);
    };
    return slope(0) - 2 * scale * slope(1) + scale * scale * slope(2);
  });
}

TEST_CASE("a direct sum passes a NaN on, and is zero at infinity") {
  DirectSum sum = sum_over(sample_of(scattered(50, 1, 1), 1), Kernel{}, {0.3});
  const std::vector<double> points{std::nan(""), std::numeric_limits<double>::infinity(), 1e300, 0};
  for (const bool local : {false, true}) {
    if (local) sum.local.candidates = {{0.1, 0.3}};
    const std::vector<double> found = sum.values(points);
    CHECK(std::isnan(found[0]));
    CHECK(found[1] == 0);
    CHECK(found[2] == 0);
    CHECK(found[3] > 0.2);
    CHECK(sum.values({}).empty());
  }
}

TEST_CASE("the dyadic grid has the bandwidths of its definition") {
  CHECK(dyadic_grid(26, 1, false).empty());
  CHECK(dyadic_grid(27, 1, false) == std::vector{0.125});
  CHECK(dyadic_grid(1000, 1, false) == std::vector{0x1p-4, 0x1p-5, 0x1p-6, 0x1p-7});
  CHECK(dyadic_grid(1e6, 1, false).size() == 11);
  CHECK(dyadic_grid(67, 2, true).empty());
  CHECK(dyadic_grid(68, 2, true) == std::vector{0.25, 0.25});
  CHECK(dyadic_grid(380, 3, true).empty());
  CHECK(dyadic_grid(1000, 4, false).size() == 4 * (35 + 56 + 84 + 120));
}

}  // namespace
}  // namespace lepski
