// Regression on noisy covariates through its C++ interface.
#include "lepski/regress.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include "base/random.hpp"

namespace lepski {
namespace {

TEST_CASE("regress finds a parabola that the noise has flattened") {
  Random random(0);
  std::vector<double> x;
  std::vector<double> y;
  for (int row = 0; row < 10000; ++row) {
    const double truth = random.normal();
    x.push_back(truth + 0.5 * random.normal());
    y.push_back(truth * truth + 0.3 * random.normal());
  }
  Curve curve = regress(Rows(x), y, Noise::normal({0.5}));
  const std::array points{-1.5, 0.0, 1.5};
  const Intervals band = curve.confidence_interval(points, 0.999);
  for (std::size_t i = 0; i < points.size(); ++i) {
    CHECK(std::abs(curve.predict(points)[i] - points[i] * points[i]) < 0.1);
    CHECK(band.lower[i] < points[i] * points[i]);
    CHECK(band.upper[i] > points[i] * points[i]);
  }
  CHECK(regress(Rows(x), y).predict(points)[2] < 1.8);
  CHECK_THROWS_AS((void)curve.confidence_interval(points, 95.0), std::invalid_argument);
  CHECK_THROWS_AS(regress(Rows(x), points), std::invalid_argument);
  CHECK_THROWS_AS(regress(Rows(x, 4), y), std::invalid_argument);
  curve.coefficients.pop_back();
  CHECK_THROWS_AS((void)curve.predict(points), std::invalid_argument);
}

TEST_CASE("regress gives a probability from two covariates") {
  Random random(1);
  std::vector<double> x;
  std::vector<double> y;
  for (int row = 0; row < 1000; ++row) {
    const double first = random.normal();
    const double second = random.normal();
    x.insert(x.end(), {first + 0.5 * random.normal(), second});
    y.push_back(random.uniform() * (1.0 + std::exp(second - 2.0 * first)) < 1.0 ? 1.0 : 0.0);
  }
  const Curve curve = regress(Rows(x, 2), y, Noise::normal({0.5, 0.0}));
  CHECK(curve.logistic);
  CHECK(std::abs(curve.predict(std::array{1.0, 0.0})[0] - 0.881) < 0.05);
  CHECK(std::abs(curve.predict(std::array{0.5, 1.0})[0] - 0.5) < 0.08);
}

}  // namespace
}  // namespace lepski
