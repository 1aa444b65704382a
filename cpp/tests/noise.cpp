#include "lepski/noise.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <random>
#include <stdexcept>

#include "lepski/fit.hpp"
#include "noise/trigonometry.hpp"

namespace {

using namespace lepski;

Noise carried_by(double alpha, Noise noise) {
  noise.alpha = alpha;
  return noise;
}

TEST_CASE("the vector sine, cosine and arc tangent agree with the library's") {
  for (int k = -3000; k <= 3000; ++k) {
    const double x = std::sinh(0.002 * k);
    CHECK(std::hypot(simd_phasor(x).cosine - std::cos(x), simd_phasor(x).sine - std::sin(x)) <
          1e-13);
    CHECK(std::abs(simd_atan(x) - std::atan(x)) < 1e-13);
  }
}

TEST_CASE("moments count the rows that carry no noise") {
  const Noise noise =
      carried_by(0.25, Noise::gamma({2.0, 1.0}, {3.0, 0.0}) + Noise::cauchy({0.0, 1.0}));
  CHECK(noise.mean(2)[0] == doctest::Approx(1.5));
  CHECK(noise.covariance(2)(0, 0) == doctest::Approx(0.25 * 18 + 0.25 * 0.75 * 36));
  CHECK((std::isnan(noise.mean(2)[1]) && std::isinf(noise.covariance(2)(1, 1))));
  CHECK(noise.width(2)[1] == 1.0);
  CHECK(noise.marginal(1).transform(std::array{2.0}, 1)[0].real() ==
        doctest::Approx(0.75 + 0.25 * std::exp(-2.0)));
}

TEST_CASE("the papers' constants bound the transform from below") {
  const Noise full = Noise::laplace({2.0, 0.0}) + Noise::gamma({1.0, 1.5}, {0.0, 0.5});
  const NoiseAssumption constants = full.assumption(2);
  CHECK((constants.failure.empty() && constants.upsilon == 0.25));
  CHECK(constants.mu == std::vector{2.0, 1.5});
  for (const Noise& partial :
       {carried_by(0.7, Noise::normal({1.0})), carried_by(0.3, Noise::uniform({1.0})),
        carried_by(0.6, Noise::uniform({1.0})), carried_by(0.6, Noise::gamma({3.0}, {1.0}))}) {
    const NoiseAssumption bound = partial.assumption(1);
    CHECK(bound.failure.empty());
    for (int k = 0; k < 300; ++k) {
      CHECK(std::abs(partial.transform(std::array{0.1 * k}, 1)[0]) >= bound.epsilon - 1e-5);
    }
  }
  for (const Noise& excluded :
       {Noise::normal({1.0}), Noise::uniform({1.0}), carried_by(0.9, Noise::uniform({1.0}))}) {
    CHECK(!excluded.assumption(1).failure.empty());
  }
}

TEST_CASE("a packed noise comes back whole, and a damaged one is refused or harmless") {
  std::mt19937_64 generator(0);
  std::vector<double> control(200);
  for (double& draw : control) draw = std::exponential_distribution<double>()(generator);
  const Noise noise = carried_by(0.5, Noise::from_control(control) + Noise::gamma({2.0}, {1.0}));
  const std::array frequencies{-3.0, 0.0, 0.7, 1e300};
  const std::vector<double> numbers = noise.packed();
  CHECK(Noise::unpacked(numbers).packed() == numbers);
  CHECK(Noise::unpacked(numbers).transform(std::array{0.7}, 1) ==
        noise.transform(std::array{0.7}, 1));
  std::size_t refused = 0;
  for (std::size_t place = 0; place < 16; ++place) {
    CHECK_THROWS_AS(Noise::unpacked(std::span(numbers).first(place)), std::invalid_argument);
    for (const double wrong : {-1.0, 0.0, 3.0, 1e300}) {
      std::vector<double> damaged = numbers;
      damaged[place] = wrong;
      try {
        const auto values = Noise::unpacked(damaged).transform(frequencies, 1);
        CHECK(values.size() == frequencies.size());
      } catch (const std::invalid_argument&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 30);
}

TEST_CASE("one call fits rows with an error bar each") {
  std::mt19937_64 generator(0);
  std::normal_distribution<double> normal;
  std::vector<double> values;
  std::vector<double> bars;
  for (int i = 0; i < 4000; ++i) {
    bars.push_back(0.5 * (i % 5));
    values.push_back(normal(generator) + bars.back() * normal(generator));
  }
  const Rows rows(values);
  const RowNoise noise = RowNoise::from_error_bars(rows, bars);
  CHECK(noise.laws.size() == 5);
  CHECK(fit(rows, noise).pdf(std::array{0.0})[0] == doctest::Approx(0.399).epsilon(0.02));
  CHECK_THROWS_AS(fit(rows, Noise::normal({1.0, 1.0})), std::invalid_argument);
}

}  // namespace
