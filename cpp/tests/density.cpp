// Density through its C++ interface, against sums over a fine grid.
#include "lepski/density.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <type_traits>

#include "api/members.hpp"
#include "base/bisection.hpp"
#include "base/guide_table.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/tabulate.hpp"
#include "grid/interpolation.hpp"
#include "lepski/fit.hpp"

namespace lepski {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<double> evenly(double first, double step, std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t k = 0; k < count; ++k) values[k] = first + step * static_cast<double>(k);
  return values;
}

/// A rotated patch, twenty kernels and an atom.
Estimate tilted() {
  const Lattice lattice{
      2, {24, 18, 1}, {-2.0, -5.0, 0.0}, {{{0.3, 0.2, 0}, {-0.2, 0.3, 0}, {0, 0, 1}}}};
  const std::vector<double> nodes = node_points(lattice, 0, lattice.size());
  Patch patch{lattice, {}, {}};
  for (std::size_t k = 0; k < nodes.size(); k += 2) {
    patch.coefficients.push_back(std::exp(-nodes[k] * nodes[k] - nodes[k + 1] * nodes[k + 1]));
  }
  NormalKernels kernels{Matrix(2, 0.4), evenly(-4.0, 0.2, 40), std::vector(20, 0.01),
                        std::vector(20, 1.0)};
  kernels.factor(1, 0) = 0.1;
  Estimate estimate;
  estimate.density = {2, {patch}, {kernels}, {}};
  normalise(estimate.density, 0.9);
  estimate.atoms = {{{0.5, 0.5}, 0.1}};
  return estimate;
}

/// Converts to any type, so that initialisers can count an aggregate's members.
struct Anything {
  template <typename Type>
  operator Type() const {
    throw std::logic_error("only for unevaluated use");
  }
};

template <typename Type, typename... Given>
constexpr std::size_t member_count() {
  if constexpr (requires { Type{Given{}..., Anything{}}; }) {
    return member_count<Type, Given..., Anything>();
  }
  return sizeof...(Given);
}

}  // namespace

TEST_CASE_TEMPLATE("a saved fit lists every member", Type, Bounds, Lattice, Kernel, Options,
                   WeightedPoints, Group, Sample, Patch, NormalKernels, Field, LocalRule, DirectSum,
                   Surface, Atom, BandwidthMap, Notice, Selection, Estimate) {
  std::size_t listed = 0;
  const Type value{};
  Members<Type>::each(value, [&](const char*, const auto&) { ++listed; });
  // An estimate's kind is saved as whether it has a surface.
  CHECK(listed + (std::is_same_v<Type, Estimate> ? 1 : 0) == member_count<Type>());
}

TEST_CASE("integrals of a density match sums over a grid") {
  const Density density = Density::checked({}, {}, tilted());
  const std::vector<double> axis = evenly(-7.975, 0.05, 320);
  const std::vector<double> grid = density.pdf_grid({{axis, axis}});
  double total = 0.1;
  double mean = 0.05;
  double quadrant = 0.0;
  for (std::size_t k = 0; k < grid.size(); ++k) {
    const double mass = grid[k] * 0.05 * 0.05;
    total += mass;
    mean += mass * axis[k % axis.size()];
    quadrant += axis[k / axis.size()] < 0.0 && axis[k % axis.size()] < 0.0 ? mass : 0.0;
  }
  CHECK(std::abs(total - 1.0) < 1e-7);
  CHECK(std::abs(density.mean()[1] - mean) < 1e-7);
  CHECK(std::abs(density.cdf({{0.0, 0.0}})[0] - quadrant) < 3e-4);

  const Density line = density.marginal(std::vector<std::size_t>{1});
  CHECK(std::abs(line.mean()[0] - mean) < 1e-4);
  CHECK(std::abs(line.cdf(line.ppf({{0.2}}))[0] - 0.2) < 1e-10);
  const std::vector<double> draws = line.rvs(20'000, 1);
  CHECK(std::abs(static_cast<double>(std::ranges::count(draws, 0.5)) - 2000.0) < 170.0);
  const Density given = density.conditional(std::vector<std::size_t>{0}, {{0.0}});
  CHECK(std::abs(given.modes().at(0)) < 0.05);
  CHECK(given.region(0.9).intervals.lower.size() == 1);
}

TEST_CASE("a fit's intervals contain its own answers") {
  std::vector<double> rows = evenly(0.001, 0.002, 500);
  for (double& row : rows) row = normal_quantile(row, -infinity, infinity);
  const Density density = fit(Rows(rows), Noise::laplace({0.2}));
  const std::vector<double> x{0.3};
  const auto inside = [](const Intervals& intervals, const std::vector<double>& answers) {
    return intervals.lower[0] < answers[0] && answers[0] < intervals.upper[0];
  };
  CHECK(inside(density.pdf_interval(x), density.pdf(x)));
  CHECK(inside(density.probability_interval({{-infinity}}, x), density.cdf(x)));
  CHECK(inside(density.quantile_interval(x), density.ppf(x)));
  CHECK(density.check_noise().p_value > 0.5);
}

TEST_CASE("damaged parts are refused") {
  Estimate estimate = tilted();
  SUBCASE("too few coefficients") { estimate.density.patches[0].coefficients.pop_back(); }
  SUBCASE("a flat lattice") { estimate.density.patches[0].lattice.steps[1] = {0.3, 0.2, 0.0}; }
  SUBCASE("a kernel of no width") { estimate.density.kernels[0].scales[3] = 0.0; }
  SUBCASE("too little mass") { estimate.atoms.clear(); }
  CHECK_THROWS_AS(Density::checked({}, {}, estimate), std::invalid_argument);
}

TEST_CASE("an interpolating patch passes through its values") {
  const Lattice lattice{2, {40, 30, 1}};
  std::vector<double> heights(lattice.size());
  heights[20 * 30 + 15] = 1.0;
  const Field field{2, {interpolating_patch(lattice, heights)}, {}, {}};
  const std::vector<double> found = values(field, node_points(lattice, 0, lattice.size()));
  for (std::size_t k = 0; k < found.size(); ++k) REQUIRE(std::abs(found[k] - heights[k]) < 1e-7);
}

TEST_CASE("the guide table and the bisection agree with a plain search") {
  const std::vector<double> cumulative{0.0, 1e-9, 0.25, 0.25, 0.26, 0.9, 1.0};
  const GuideTable guide(cumulative);
  for (const double q : evenly(0.0, 1.0 / 128, 129)) {
    REQUIRE(cumulative.begin() + static_cast<std::ptrdiff_t>(guide.find(q)) ==
            std::ranges::lower_bound(cumulative, q));
  }
  for (const double edge : {-1e300, -1e-12, 0.0, 3.0, infinity}) {
    CHECK(first_true([&](double x) { return x >= edge; }) == edge);
  }
}

}  // namespace lepski
