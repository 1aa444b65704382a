// Rows with gaps: the closed forms against sums over a grid, and the fit.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "base/random.hpp"
#include "lepski/fit.hpp"
#include "mixture/partial_expectation.hpp"

namespace lepski {
namespace {

constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// More components than one batch holds.
StudentMixture random_mixture(Random& random) {
  StudentMixture mixture{.degrees = 21.0, .weights = {}, .centres = {}, .factors = {}};
  for (int c = 0; c < 20; ++c) {
    mixture.weights.push_back(0.1 * random.uniform());
    for (int j = 0; j < 3; ++j) {
      mixture.centres.push_back(random.normal());
      for (int k = 0; k < 3; ++k)
        mixture.factors.push_back(k > j ? 0.0 : (k == j ? 0.6 : -0.3) + 0.6 * random.uniform());
    }
  }
  return mixture;
}

TEST_CASE("a row with gaps counts as the mean of the rows that it could be") {
  Random random(0);
  const StudentMixture mixture = random_mixture(random);
  const StudentSum whole(mixture, 3);
  constexpr double step = 0.25;
  WeightedPoints grid, row;
  grid.dimension = row.dimension = 3;
  row.points = {gap, 0.7, gap};
  row.weights = row.squared_weights = {1.0};
  for (int i = -60; i <= 60; ++i) {
    for (int k = -60; k <= 60; ++k)
      grid.points.insert(grid.points.end(), {step * i, 0.7, step * k});
  }
  grid.weights.resize(grid.points.size() / 3);
  whole.add_values(grid.points, grid.weights);
  const double total = std::reduce(grid.weights.begin(), grid.weights.end());
  for (double& weight : grid.weights) weight /= total;
  grid.squared_weights = grid.weights;

  PartialSum given(mixture, 3);
  CHECK(std::exp(given.condition(row.points)) == doctest::Approx(total * step * step));

  Expectation slow(grid);
  std::vector<std::size_t> sources(whole.size());
  slow.inherit(sources);
  slow.assign(whole);
  PartialExpectation fast(row, {0});
  fast.assign(mixture);
  for (std::size_t c = 0; c < whole.size(); ++c) {
    ComponentSums found{.squared_extents = {}, .products = Matrix(4)};
    fast.add_sums(c, found);
    const ComponentSums& expected = slow.sums(c, std::span(mixture.centres).subspan(3 * c, 3));
    CHECK(found.weight == doctest::Approx(expected.weight));
    for (std::size_t e = 0; e < 16; ++e)
      CHECK(found.products.values[e] == doctest::Approx(expected.products.values[e]));
  }

  std::array<double, 3> moments{};
  const auto add = [&](double x, double y, double weight) {
    moments = {moments[0] + weight * x, moments[1] + weight * x * y, moments[2] + weight * y * y};
  };
  for (std::size_t i = 0; i < grid.size(); ++i)
    add(grid.point(i)[0], grid.point(i)[2], -grid.weights[i]);
  for (int draw = 0; draw < 100000; ++draw) {
    const auto values = given.draw(
        std::array{random.uniform(), random.uniform(), random.uniform(), random.uniform()});
    add(values[0], values[1], 1e-5);
  }
  for (const double error : moments) CHECK(std::abs(error) < 0.03);
}

TEST_CASE("fit_partial undoes gaps that depend on another column") {
  Random random(1);
  std::vector<double> rows;
  ErrorBars bars;
  for (int row = 0; row < 2000; ++row) {
    const double x = random.normal();
    rows.insert(rows.end(), {x, x + 0.5 * random.normal()});
    const bool lost = x > 0.0 && random.uniform() < 0.7;
    bars.values.insert(bars.values.end(),
                       {0.0, lost ? std::numeric_limits<double>::infinity() : 0.0});
  }
  const Density fitted = fit_partial(Rows(rows, 2), Noise{}, bars);
  CHECK(std::abs(fitted.mean()[1] - fitted.mean()[0]) < 0.05);
  for (std::size_t cell = 0; cell < rows.size(); ++cell) rows[cell] += 0.0 * bars.values[cell];
  CHECK(fit_partial(Rows(rows, 2)).mean() == fitted.mean());
  CHECK_THROWS_AS(fit(Rows(rows, 2)), std::invalid_argument);
  bars.values.pop_back();
  CHECK_THROWS_AS(fit_partial(Rows(rows, 2), Noise{}, bars), std::invalid_argument);
}

}  // namespace
}  // namespace lepski
