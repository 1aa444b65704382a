#include "base/random.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <map>

namespace {

using lepski::Random;

/// The mean to five standard errors, and the variance to 10%.
template <typename Draw>
void check_moments(double mean, double variance, Draw draw) {
  constexpr int count = 40000;
  double sum = 0.0;
  double squares = 0.0;
  for (int i = 0; i < count; ++i) {
    const double offset = static_cast<double>(draw()) - mean;
    sum += offset;
    squares += offset * offset;
  }
  CHECK(std::abs(sum / count) <= 5 * std::sqrt(variance / count));
  CHECK(std::abs(squares / count - variance) <= 0.1 * variance);
}

}  // namespace

TEST_CASE("the generator gives SplitMix64's sequence") {
  Random random(0);
  CHECK(random.bits() == 0xe220a8397b1dcdafU);
  CHECK(random.bits() == 0x6e789e6aa1b965f4U);
}

TEST_CASE("random draws have their laws' moments") {
  Random random(1);
  std::uint64_t index = 0;
  check_moments(0.5, 1.0 / 12, [&] { return random.uniform(); });
  check_moments(0.5, 1.0 / 12, [&] { return Random::uniform_at(index++); });
  check_moments(0.5, 1.0 / 12, [&] { return Random(7, index++).uniform(); });
  check_moments(3.0, 4.0, [&] { return random.below(7); });
  check_moments(0.0, 1.0, [&] { return random.normal(); });
  for (const double shape : {0.4, 1.0, 30.0})
    check_moments(shape, shape, [&] { return random.gamma(shape); });
  for (const std::int64_t trials : {1, 17, 1000, 2'000'000'000}) {
    for (const double chance : {0.0, 0.1, 0.5, 1.0}) {
      const double mean = static_cast<double>(trials) * chance;
      check_moments(mean, mean * (1 - chance), [&] { return random.binomial(trials, chance); });
    }
  }
}

TEST_CASE("a shuffle gives every order equally often") {
  Random random(2);
  std::map<std::array<int, 3>, int> counts;
  for (int trial = 0; trial < 6000; ++trial) {
    std::array order{0, 1, 2};
    random.shuffle(order);
    ++counts[order];
  }
  CHECK(counts.size() == 6);
  for (const auto& [order, count] : counts) CHECK(std::abs(count - 1000) < 120);
}
