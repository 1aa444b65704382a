// Student mixtures as pieces of a field, against the textbook's formulae and plain sums.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/random.hpp"
#include "field/box.hpp"
#include "field/cumulative.hpp"
#include "field/draws.hpp"
#include "field/evaluator.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "field/student_tail.hpp"
#include "law/term.hpp"

namespace lepski {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Field random_field(std::size_t dimension, std::size_t components, double degrees) {
  Random random(dimension + components);
  StudentMixture mixture{degrees, {}, {}, {}};
  for (std::size_t c = 0; c < components; ++c) {
    mixture.weights.push_back(random.uniform());
    for (std::size_t j = 0; j < dimension; ++j) {
      mixture.centres.push_back(random.normal());
      for (std::size_t k = 0; k < dimension; ++k) {
        mixture.factors.push_back(k == j  ? 0.3 + random.uniform()
                                  : k < j ? random.normal() / static_cast<double>(dimension)
                                          : 0.0);
      }
    }
  }
  Field field{dimension, {}, {}, {}, {mixture}};
  normalise(field);
  return field;
}

double slow_log_value(const Field& field, std::span<const double> point) {
  const StudentMixture& mixture = field.mixtures[0];
  const std::size_t size = field.dimension;
  const double nu = mixture.degrees;
  const auto d = static_cast<double>(size);
  double total = -infinity;
  for (std::size_t c = 0; c < mixture.weights.size(); ++c) {
    Matrix factor(size);
    std::copy_n(&mixture.factors[c * size * size], size * size, factor.values.begin());
    std::vector<double> z(size);
    for (std::size_t j = 0; j < size; ++j) z[j] = point[j] - mixture.centres[c * size + j];
    solve_lower(factor, z);
    double q = 0.0;
    for (const double entry : z) q += entry * entry;
    total = log_sum(total, std::log(mixture.weights[c]) + std::lgamma((nu + d) / 2) -
                               std::lgamma(nu / 2) - d / 2 * std::log(nu * std::numbers::pi) -
                               log_determinant(factor) / 2 - (nu + d) / 2 * std::log1p(q / nu));
  }
  return total;
}

/// Simpson's rule in asinh x, from far out in the left tail.
template <typename Function>
double integral_to(double upper, Function function, double reach = 14.0) {
  constexpr int steps = 20000;
  const double last = std::asinh(upper);
  const double step = (std::max(last, 0.0) + reach) / steps;
  double sum = 0.0;
  for (int k = 0; k <= steps; ++k) {
    const double y = last - k * step;
    sum += (k % steps == 0 ? 1 : 2 + 2 * (k % 2)) * std::cosh(y) * function(std::sinh(y));
  }
  return sum * step / 3;
}

TEST_CASE("Student mixtures have the textbook's density, however far away") {
  for (const std::size_t dimension : {1U, 2U, 3U, 8U, 128U}) {
    for (const double degrees : {3.0, 8.0, 199.0}) {
      const Field field = random_field(dimension, dimension > 8 ? 3 : 150, degrees);
      std::vector<double> points = Sampler(field, {}).draw(37, 1);
      points[0] = 1e60;
      points[dimension] = -300.0;
      const std::vector<double> logs = Evaluator(field).log_values(points);
      for (std::size_t i = 0; i < logs.size(); ++i)
        CHECK(logs[i] == doctest::Approx(slow_log_value(field, {&points[i * dimension], dimension}))
                             .epsilon(1e-9));
      points[0] = 1e308;
      CHECK(std::isfinite(Evaluator(field).log_values(points)[0]));
    }
  }
}

TEST_CASE("A Student mixture on a grid is the same as at its points") {
  const Field field = random_field(2, 5, 6.0);
  const std::vector<std::vector<double>> axes{{-1.0, 0.5, infinity}, {0.0, 2.0}};
  CHECK(Evaluator(field).grid(axes) == values(field, grid_points(axes, 0, 6)));
}

TEST_CASE("Both tails of a Student mixture keep their digits") {
  for (const double degrees : {3.0, 6.0, 7.0, 40.0}) {
    const Field field = random_field(1, 19, degrees);
    const Cumulative law(field, {});
    for (const double x : {-1e4, -20.0, -1.0, 0.3}) {
      const double left =
          integral_to(x, [&](double t) { return std::exp(slow_log_value(field, {&t, 1})); });
      const double right =
          integral_to(x, [&](double t) { return std::exp(slow_log_value(field, {{-t}})); });
      CHECK(law.cdf(x) / left == doctest::Approx(1.0).epsilon(1e-7));
      CHECK(law.sf(-x) / right == doctest::Approx(1.0).epsilon(1e-7));
    }
    CHECK(law.cdf(-infinity) == 0.0);
    CHECK(law.cdf(infinity) == 1.0);
  }
}

TEST_CASE("Pooling shrinks a mixture on the line and keeps its cdf") {
  const Field field = random_field(1, 3000, 6.0);
  Field pooled = field;
  pooled.mixtures[0] = pooled_on_line(field.mixtures[0]);
  CHECK(pooled.mixtures[0].weights.size() < 300);
  const Cumulative whole(field, {});
  const Cumulative shrunk(pooled, {});
  for (const double x : {-4.0, -1.0, 0.2, 2.0})
    CHECK(std::abs(shrunk.cdf(x) - whole.cdf(x)) < 2e-4);
}

TEST_CASE("Student quantiles invert the cdf") {
  const Lanes wanted{
      {1e-200, 1e-30, 1e-8, 1e-3, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.49, 0.5, 0.6, 0.8, 0.9, 0.999}};
  for (const double degrees : {3.0, 8.0, 339.0}) {
    const StudentTail law(degrees);
    const Lanes found = law.cdf(law.quantile(wanted));
    for (std::size_t i = 0; i < lane_count; ++i)
      CHECK(found[i] / wanted[i] == doctest::Approx(1.0).epsilon(1e-6));
  }
}

TEST_CASE("Moments of a Student mixture are its integrals") {
  const Field field = random_field(1, 4, 7.0);
  for (const int order : {1, 2, 4}) {
    const double wanted = integral_to(1e6, [&](double t) {
      return std::pow(t - 0.5, order) * std::exp(slow_log_value(field, {&t, 1}));
    });
    CHECK(student_moment(field.mixtures[0], order, 0.5) == doctest::Approx(wanted));
  }
  CHECK(student_moment(field.mixtures[0], 8, 0.0) == infinity);
  const Moments found = moments(field);
  CHECK(found.covariance(0, 0) ==
        doctest::Approx(student_moment(field.mixtures[0], 2, found.mean[0])));
}

TEST_CASE("Sections of a Student mixture are its slices and its integrals") {
  const Field field = random_field(3, 4, 7.0);
  const Field section = section_of(field, {.kept = {0}, .fixed = {2}, .values = {1.5}});
  const auto ratio = [&](double x) {
    return values(section, {&x, 1})[0] / integral_to(1e6, [&](double t) {
             return std::exp(slow_log_value(field, {{x, t, 1.5}}));
           });
  };
  for (const double x : {-9.0, 1.0})
    CHECK(ratio(x) / ratio(0.0) == doctest::Approx(1.0).epsilon(1e-8));
  Field turned = section_of(field, {.kept = {2, 0, 1}, .fixed = {}, .values = {}});
  normalise(turned);
  CHECK(slow_log_value(turned, {{3.0, 1.0, 2.0}}) ==
        doctest::Approx(slow_log_value(field, {{1.0, 2.0, 3.0}})));
}

TEST_CASE("A Student mixture's draws fall in boxes as often as it says") {
  constexpr std::size_t count = 400000;
  for (const std::size_t dimension : {1U, 2U, 3U, 7U}) {
    const Field field = random_field(dimension, 40, 6.0);
    std::vector<Bounds> box(dimension, {-1.0, 2.0});
    box[0] = {-infinity, 0.7};
    if (dimension > 2) box[1] = {};
    const std::vector<double> draws = Sampler(field, {}).draw(count, 2);
    double inside = 0.0;
    for (std::size_t i = 0; i < count; ++i) {
      inside += std::ranges::equal(
          std::span(&draws[i * dimension], dimension), box,
          [](double x, const Bounds& side) { return x > side.lower && x < side.upper; });
    }
    CHECK(std::abs(box_mass(field, box) - inside / count) < 2.5e-3);
  }
}

TEST_CASE("A box in the plane has the integral of its slices' masses") {
  const Field field = random_field(2, 30, 6.0);
  Field margin = section_of(field, {.kept = {0}, .fixed = {}, .values = {}});
  normalise(margin);
  for (const Bounds side : {Bounds{-0.5, 1.0}, Bounds{40.0, 41.0}}) {
    const double wanted = integral_to(0.4, [&](double x) {
      Field slice = section_of(field, {.kept = {1}, .fixed = {0}, .values = {x}});
      return std::exp(slow_log_value(margin, {&x, 1})) * box_mass(slice, {&side, 1}) / mass(slice);
    });
    CHECK(box_mass(field, std::vector<Bounds>{{-infinity, 0.4}, side}) / wanted ==
          doctest::Approx(1.0).epsilon(1e-4));
  }
}

/// Transforms that jump across `box` at x = 0, and double the scale elsewhere.
std::vector<Transform> jumps_across(std::span<const Bounds> box) {
  std::vector<Transform> transforms;
  for (const Bounds& side : box) {
    transforms.push_back(
        is_open(side) ? Transform{} : Transform{{0.0, 0.0}, {side.lower, side.upper}, {2.0, 2.0}});
  }
  return transforms;
}

TEST_CASE("A value on one jump is the mixture's integral across it, however far away") {
  Field field = random_field(4, 21, 5.0);
  field.mixtures.push_back(random_field(4, 3, 9.0).mixtures[0]);
  const Evaluator density(field);
  for (const Bounds side : {Bounds{-0.5, 1.0}, Bounds{0.3, 0.3001}, Bounds{40.0, 45.0}}) {
    const auto transforms = jumps_across(std::vector<Bounds>{{}, side, {}, {}});
    const LawTerm term(field, transforms);
    for (const double x : {0.7, -1e4}) {
      const auto at = [&](double z) { return density.values({{0.2, z, x, -1.0}})[0]; };
      double mass = 0.0;
      for (const auto [t, weight] : gauss_legendre(64))
        mass += weight * (side.upper - side.lower) * at(std::lerp(side.lower, side.upper, t));
      const auto found = [&](bool discrete) {
        return term.values({{0.2, 0.0, x, -1.0}}, Reading(4, {0.25, discrete}), true)[0];
      };
      CHECK(found(true) / (4.0 * mass) == doctest::Approx(1.0));
      CHECK(found(false) / (4.0 * mass + 2.0 * at(side.upper)) == doctest::Approx(1.0));
    }
    CHECK(std::isfinite(term.log_values({{0.2, 0.0, 1e300, 0.0}}, Reading(4, {1.0, true}))[0]));
    CHECK(term.values({{0.2, 0.0, infinity, 0.0}}, Reading(4, {1.0, true}), true)[0] == 0.0);
  }
}

TEST_CASE("A value on many jumps is the margin's density times the slice's mass in their box") {
  constexpr std::size_t dimension = 7;
  Field field = random_field(dimension, 200, 6.0);
  // Narrow and correlated components, which no one rule for the whole mixture resolves.
  for (std::size_t e = 0; e < field.mixtures[0].factors.size(); ++e)
    field.mixtures[0].factors[e] *= e % dimension == e / dimension % dimension ? 0.1 : 0.4;
  const std::vector<Bounds> box{{-50.0, 0.0}, {-0.5, 1.0}, {0.2, 0.3}, {0.0, 50.0},
                                {-1.0, 2.0},  {-9.0, 0.5}, {-2.0, 0.0}};
  const auto transforms = jumps_across(box);
  const LawTerm term(field, transforms);
  std::vector<double> points;
  std::vector<double> wanted;
  for (const unsigned pattern : {0b0000011U, 0b1010100U, 0b0101011U, 0b1111110U, 0b1111111U}) {
    Section section;
    std::vector<Bounds> sides;
    for (std::size_t j = 0; j < dimension; ++j) {
      const bool crossed = (pattern >> j & 1U) != 0;
      points.push_back(crossed ? 0.0 : 0.1);
      (crossed ? section.kept : section.fixed).push_back(j);
      if (crossed) sides.push_back(box[j]);
      if (!crossed) section.values.push_back(box[j].upper + 0.2);
    }
    const Field slice = section_of(field, section);
    double& value = wanted.emplace_back(box_mass(slice, sides) / mass(slice));
    if (section.fixed.empty()) continue;
    Field margin = section_of(field, {.kept = section.fixed, .fixed = {}, .values = {}});
    normalise(margin);
    value *= std::pow(2.0, section.fixed.size()) * std::exp(slow_log_value(margin, section.values));
  }
  const std::vector<double> found = term.values(points, Reading(dimension, {1.0, true}), true);
  // The approximation worsens with the sides: the last two points have six and seven.
  for (std::size_t i = 0; i < found.size(); ++i)
    CHECK(std::abs(std::log(found[i] / wanted[i])) < (i < 3 ? 0.01 : 0.15));
}

TEST_CASE("A slice across jumps has the mass and the moments of the draws that fall in them") {
  const Field field = random_field(5, 6, 9.0);
  const std::vector<Bounds> box{{-50.0, 0.0}, {}, {-0.5, 1.0}, {}, {0.0, 50.0}};
  const auto transforms = jumps_across(box);
  const Slice slice = LawTerm(field, transforms)
                          .student_slice({.kept = {3, 1}, .fixed = {4, 0, 2}, .values = {0, 0, 0}},
                                         Reading(5, {1.0, true}));
  CHECK(std::abs(slice.log_mass - std::log(box_mass(field, box))) < 0.02);
  CHECK(mass(slice.field) == doctest::Approx(1.0));
  const Moments found = moments(slice.field);
  const std::vector<double> draws = Sampler(field, {}).draw(1000000, 3);
  double count = 0.0;
  double shift = 0.0;
  double square = 0.0;
  double product = 0.0;
  for (const double* z = draws.data(); z < draws.data() + draws.size(); z += 5) {
    if (!std::ranges::equal(box, std::span(z, 5), is_inside)) continue;
    count += 1.0;
    shift += z[3] - found.mean[0];
    square += std::pow(z[3] - found.mean[0], 2);
    product += (z[3] - found.mean[0]) * (z[1] - found.mean[1]);
  }
  CHECK(std::abs(shift / count) < 0.02);
  CHECK(square / count == doctest::Approx(found.covariance(0, 0)).epsilon(0.02));
  CHECK(std::abs(product / count - found.covariance(0, 1)) < 0.03);
}

}  // namespace
}  // namespace lepski
