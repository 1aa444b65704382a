// Values that g++ 12 gave on x86-64 Linux, and that every platform must repeat. They pin agreement,
// not accuracy: a deliberate change to a rule or to the order of draws changes them.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <lepski/lepski.hpp>
#include <sstream>
#include <vector>

#include "base/random.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"

namespace lepski {
namespace {

using Values = std::vector<double>;

// Platforms differ in the last bit of log and exp, in fused multiplications, and in the order in
// which vector lanes are summed.
constexpr double draw_tolerance = 1e-12;
constexpr double fit_tolerance = 1e-9;

void check_close(const Values& values, const Values& stored, double tolerance) {
  REQUIRE(values.size() == stored.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::ostringstream found;
    found << std::setprecision(16) << values[i];
    INFO("found ", found.str(), " at ", i);
    CHECK(std::abs(values[i] - stored[i]) <= tolerance * std::abs(stored[i]));
  }
}

/// The sums of the columns of many draws depend on every one of them.
Values summed_draws(const Estimate& estimate) {
  const Values draws = Density({}, {}, estimate).rvs(20000, 42);
  Values sums(2);
  for (std::size_t i = 0; i < draws.size(); ++i) sums[i % 2] += draws[i] * std::cos(0.1 * i);
  return sums;
}

/// Two clusters, with Laplace noise of this scale added.
Values rows(std::size_t count, std::size_t dimension, double scale) {
  Random random(1);
  Values values;
  for (std::size_t i = 0; i < count * dimension; ++i) {
    const double value = i / dimension % 3 == 0 ? 2.0 + 0.3 * random.normal() : random.normal();
    const double error = scale * std::log(random.uniform());
    values.push_back(value + (random.below(2) == 0 ? error : -error));
  }
  return values;
}

Values fitted(Rule rule, std::size_t dimension, double scale) {
  Options options;
  options.rule = rule;
  const Noise noise = scale > 0.0 ? Noise::laplace(Values(dimension, scale)) : Noise();
  Values points;
  for (const double x : {-0.5, 1.0, 2.0}) points.insert(points.end(), dimension, x);
  return fit(Rows(rows(1000, dimension, scale), dimension), noise, options).pdf(points);
}

}  // namespace

TEST_CASE("one seed gives the same draws on every platform") {
  Estimate estimate;
  estimate.density.dimension = 2;
  const Lattice lattice{2, {4, 3, 1}, {1, 2, 0}, {{{0.3, 0.2, 0}, {-0.2, 0.3, 0}, {0, 0, 1}}}};
  estimate.density.patches = {{lattice, {1, 2, 3, 4, 5, 6, 6, 5, 4, 3, 2, 1}, {}}};
  estimate.density.kernels = {{Matrix(2, 0.4), {0, 1, 2, 3}, {1, 2}, {1, 0.5}}};
  estimate.density.mixtures = {{5.0, {2.0}, {1, -1}, {1, 0, 0.5, 2}}};
  normalise(estimate.density, 0.9);
  estimate.atoms = {{{0.5, 0.5}, 0.1}};
  check_close(summed_draws(estimate), {65.45953059619795, -4.71967459330476}, draw_tolerance);
}

TEST_CASE("fits agree on every platform") {
  check_close(fitted(Rule::global, 1, 0.0),
              {0.264479403197836, 0.1766390299145727, 0.4794497927769025}, fit_tolerance);
  check_close(fitted(Rule::global, 2, 0.2),
              {0.09965831662567491, 0.0590657352790344, 0.3584041037216121}, fit_tolerance);
  check_close(fitted(Rule::pointwise, 1, 0.2),
              {0.2449299238045611, 0.2025281420456498, 0.4491188367949678}, fit_tolerance);
  check_close(fitted(Rule::pointwise, 2, 0.0),
              {0.08015155630919785, 0.05458610520786951, 0.4915312728353424}, fit_tolerance);
  check_close(fitted(Rule::plugin, 1, 0.2),
              {0.2588033150903882, 0.1873815587521585, 0.4234827832452823}, fit_tolerance);
}

TEST_CASE("a build gives the threads asked for, or says that it has none") {
  const ScopedExecution execution(3);
  std::vector<int> used(3);
  parallel_for(3, 1, [&](std::size_t begin, std::size_t, int thread) { used[begin] = thread; });
  CHECK(std::ranges::max(used) == (has_threads() ? 2 : 0));
  CHECK(thread_count() == (has_threads() ? 3 : 1));
}

}  // namespace lepski
