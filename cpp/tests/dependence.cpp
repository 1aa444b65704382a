// Chains, clusters, the bootstrap and a fit as noise, through the C++ interface.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include "base/random.hpp"
#include "inference/dependence/batches.hpp"
#include "lepski/lepski.hpp"

namespace lepski {
namespace {

double width_of(const Intervals& intervals) { return intervals.upper[0] - intervals.lower[0]; }

double mean_of(const Density& fit) { return fit.mean()[0]; }

TEST_CASE("Student's deviations match the tables") {
  CHECK(student_deviations(0.95, 1.0) == doctest::Approx(12.7062).epsilon(1e-4));
  CHECK(student_deviations(0.99, 3.0) == doctest::Approx(5.8409).epsilon(1e-4));
  CHECK(student_deviations(0.5, 29.0) == doctest::Approx(0.6830).epsilon(1e-4));
  CHECK(student_deviations(0.95, 1000.0) == doctest::Approx(1.9623).epsilon(1e-4));
}

TEST_CASE("a chain's mean has the error of its autoregression") {
  Random random(0);
  std::vector<double> draws{random.normal()};
  while (draws.size() < 9000) draws.push_back(0.8 * draws.back() + 0.6 * random.normal());
  const Density chain = fit(Rows(draws), Noise(), {}, {.chain = true});
  const double expected = 2.0 * 2.06 / std::sqrt(1000.0);
  CHECK(std::abs(width_of(bootstrap(chain, mean_of, {.resamples = 60})) / expected - 1.0) < 0.35);
  CHECK(fit(Rows(draws)).batches().kind == Batches::Kind::apparent_chain);
  CHECK_THROWS_AS(bootstrap(chain, mean_of, {.level = 95.0}), std::invalid_argument);
}

TEST_CASE("clusters widen an interval, and need a label for each row") {
  Random random(1);
  std::vector<double> rows;
  std::vector<std::int64_t> labels;
  for (int cluster = 0; cluster < 30; ++cluster) {
    const double shared = random.normal();
    for (int member = 0; member < 50; ++member) {
      rows.push_back(shared + random.normal());
      labels.push_back(cluster);
    }
  }
  const std::array half{0.5};
  const Density survey = fit(Rows(rows), Noise(), {}, {.clusters = labels});
  CHECK(width_of(survey.quantile_interval(half)) >
        2.5 * width_of(fit(Rows(rows)).quantile_interval(half)));
  CHECK(survey.effective_rows() < 120.0);
  labels.pop_back();
  CHECK_THROWS_AS(fit(Rows(rows), Noise(), {}, {.clusters = labels}), std::invalid_argument);
}

TEST_CASE("a fit serves as the next one's noise") {
  Random random(2);
  std::vector<double> blank;
  std::vector<double> rows;
  for (int row = 0; row < 5000; ++row) {
    blank.push_back(0.4 * random.gamma(3.0));
    rows.push_back(0.4 * random.gamma(3.0) + random.normal());
  }
  const Noise noise = fit(Rows(blank)).as_noise();
  CHECK(noise.terms.front().draws == doctest::Approx(5000.0));
  const Density signal = fit(Rows(rows), noise);
  CHECK(std::abs(signal.mean()[0]) < 0.06);
  CHECK(std::abs(signal.var()[0] - 1.0) < 0.1);
}

}  // namespace
}  // namespace lepski
