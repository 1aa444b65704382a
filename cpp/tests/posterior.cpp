// Posterior through its C++ interface, against the closed forms of a normal prior.
#include "lepski/posterior.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "base/random.hpp"
#include "lepski/execution.hpp"
#include "lepski/fit.hpp"

namespace lepski {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Centred, with unit variances.
Density normal_prior(std::size_t dimension, double correlation = 0.0) {
  Matrix factor(dimension, std::sqrt(1.0 - correlation * correlation));
  for (std::size_t j = 0; j < dimension; ++j) factor(j, 0) = j == 0 ? 1.0 : correlation;
  Estimate estimate;
  estimate.density.dimension = dimension;
  estimate.density.kernels.push_back({factor, std::vector<double>(dimension), {1.0}, {1.0}});
  return {{}, {}, estimate};
}

TEST_CASE("each of many rows is shrunk by its own error bar") {
  Random random(0);
  std::vector<double> rows(5000);
  ErrorBars bars;
  for (double& row : rows) {
    row = 2.0 * random.normal();
    bars.values.push_back(0.5 + random.uniform());
  }
  const Posterior posterior(normal_prior(1), rows, Noise(), bars);
  const std::vector<double> variances = posterior.var();
  const std::vector<double> positive = posterior.sf(std::array{0.0});
  const std::vector<double> medians = posterior.ppf(std::array{0.5});
  double total_error = 0.0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double gain = 1.0 / (1.0 + bars.values[i] * bars.values[i]);
    const double chance = 0.5 * std::erfc(-gain * rows[i] / std::sqrt(2.0 * (1.0 - gain)));
    total_error += std::abs(posterior.mean()[i] - gain * rows[i]) +
                   std::abs(medians[i] - gain * rows[i]) + std::abs(variances[i] - 1.0 + gain) +
                   std::abs(positive[i] - chance);
  }
  CHECK(total_error < 1e-3 * static_cast<double>(rows.size()));
}

TEST_CASE("an unobserved cell is filled in from the other, alike on any thread count") {
  const std::vector<double> rows{2.0, std::nan(""), 2.0, 7.0};
  const auto posterior = [&](int threads) {
    const ScopedExecution execution(threads);
    const Posterior found(normal_prior(2, 0.8), rows, Noise(), {{0.0, 0.0, 1.0, infinity}});
    return std::pair(found.mean(), found.rvs(3, 1));
  };
  const std::vector<double> mean = posterior(1).first;
  CHECK(mean[0] == 2.0);
  CHECK(mean[1] == doctest::Approx(1.6).epsilon(0.01));
  CHECK(mean[2] == doctest::Approx(1.0).epsilon(0.01));
  CHECK(mean[3] == doctest::Approx(0.8).epsilon(0.01));
  CHECK(posterior(1) == posterior(2));
}

TEST_CASE("a posterior takes its noise from the fit, and refuses what does not fit the rows") {
  Random random(0);
  std::vector<double> rows(20000);
  for (double& row : rows) row = std::sqrt(2.0) * random.normal();
  const Posterior posterior(fit(Rows(rows), Noise::normal({1.0})), std::array{1.0, -1.0});
  CHECK(posterior.mean()[0] == doctest::Approx(0.5).epsilon(0.03));
  CHECK_THROWS_AS((void)posterior.cdf(std::array{1.0, 2.0, 3.0}), std::invalid_argument);
  const std::array three{1.0, 2.0, 3.0};
  CHECK_THROWS_AS(Posterior(normal_prior(1), three), std::invalid_argument);
  CHECK_THROWS_AS(Posterior(normal_prior(2), three, Noise()), std::invalid_argument);
  CHECK_THROWS_AS(Posterior(normal_prior(1), three, Noise::normal({1.0, 1.0})),
                  std::invalid_argument);
  CHECK_THROWS_AS(Posterior(normal_prior(1), three, Noise(), {{1.0}}), std::invalid_argument);
  CHECK_THROWS_AS(Posterior(normal_prior(1), three, RowNoise{{Noise()}, {0, 0, 1}}),
                  std::invalid_argument);
}

}  // namespace
}  // namespace lepski
