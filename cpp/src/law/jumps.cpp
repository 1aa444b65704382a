#include "law/jumps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "base/bisection.hpp"
#include "base/bounds.hpp"
#include "field/draws.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"

namespace lepski::inline law {
namespace {

// A rule is accurate if the next size changes its integrals through the probes by this share.
constexpr double tolerance = 1e-4;
constexpr std::array<std::size_t, 11> sizes{2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64};
constexpr std::size_t probe_count = 16;
constexpr std::size_t draw_count = 512;
constexpr std::size_t most_unpooled = 256;

Field unit_marginal(const Field& latent, std::size_t axis) {
  Field marginal = section_of(latent, {{axis}, {}, {}});
  normalise(marginal);
  return marginal;
}

/// For each probe, the rule's integral along `axis` through it.
std::vector<double> integrals(const Evaluator& density, std::span<const double> probes,
                              std::size_t axis, const Quadrature& rule) {
  const std::size_t dimension = probes.size() / probe_count;
  std::vector<double> points;
  for (const Abscissa& node : rule) {
    points.insert(points.end(), probes.begin(), probes.end());
    for (std::size_t k = points.size() - probes.size(); k < points.size(); k += dimension)
      points[k + axis] = node.z;
  }
  const std::vector<double> values = density.values(points);
  std::vector<double> sums(probe_count);
  for (std::size_t k = 0; k < values.size(); ++k)
    sums[k % probe_count] += rule[k / probe_count].weight * values[k];
  return sums;
}

}  // namespace

// Newton's method on the Legendre polynomial, from the roots of Chebyshev's.
Quadrature gauss_legendre(std::size_t nodes) {
  const auto n = static_cast<double>(nodes);
  Quadrature rule;
  for (std::size_t k = 0; k < nodes; ++k) {
    double x = -std::cos(std::numbers::pi * (static_cast<double>(k) + 0.75) / (n + 0.5));
    double slope = 1.0;
    for (int step = 0; step < 5; ++step) {
      double value = 1.0;
      double before = 0.0;
      for (std::size_t degree = 1; degree <= nodes; ++degree) {
        const auto m = static_cast<double>(degree);
        before = std::exchange(value, ((2.0 * m - 1.0) * x * value - (m - 1.0) * before) / m);
      }
      slope = n * (x * value - before) / (x * x - 1.0);
      x -= value / slope;
    }
    rule.push_back({0.5 * (1.0 + x), 1.0 / ((1.0 - x * x) * slope * slope)});
  }
  return rule;
}

AxisLaw::AxisLaw(const Field& latent, std::size_t axis)
    : field(unit_marginal(latent, axis)), density(field), cumulative(field, {}) {}

Jumps::Jumps(const Transform& transform, const Field& latent, std::size_t axis)
    : latent_(&latent), axis_(axis) {
  for (std::size_t k = 1; k < transform.knots.size(); ++k) {
    const double x = transform.knots[k];
    if (x != transform.knots[k - 1] || (!points_.empty() && points_.back() == x)) continue;
    const Bounds span = intersection(transform.interval(x), bounds_on(latent, axis));
    if (!(span.lower < span.upper)) continue;
    points_.push_back(x);
    spans_.push_back(span);
  }
  rules_ = decltype(rules_)(points_.size());
}

std::optional<std::size_t> Jumps::find(double x) const {
  const auto found = std::ranges::lower_bound(points_, x);
  if (found == points_.end() || *found != x) return std::nullopt;
  return static_cast<std::size_t>(found - points_.begin());
}

const AxisLaw& Jumps::axis_law() const {
  return axis_law_.get([&] { return AxisLaw(*latent_, axis_); });
}

bool Jumps::is_pooled() const { return component_count(*latent_) > most_unpooled; }

const AxisLaw& Jumps::pooled_law() const {
  if (!is_pooled()) return axis_law();
  return pooled_.get([&] { return AxisLaw(pooled_margin(*latent_, axis_), 0); });
}

double Jumps::share(std::size_t jump) const {
  return axis_law().cumulative.between(spans_[jump].lower, spans_[jump].upper);
}

// Gauss-Legendre in t, where z = median + spread sinh(t), over the part of the jump that holds all
// but exp(-nodes) of its mass. The sinh draws in heavy tails.
Quadrature Jumps::rule_of_size(std::size_t jump, std::size_t nodes) const {
  const AxisLaw& law = axis_law();
  const Bounds span = spans_[jump];
  const double mass = share(jump);
  // The nodes' places need not be exact, and the search for them takes hundreds of values.
  const Cumulative& rough = pooled_law().cumulative;
  const double rough_mass = rough.between(span.lower, span.upper);
  const auto quantile = [&](double probability) {
    return first_true(
        [&](double z) { return rough.between(span.lower, z) >= probability * rough_mass; },
        span.lower, span.upper);
  };
  const double tail = std::max(std::exp(-static_cast<double>(nodes)), 1e-9);
  const double median = quantile(0.5);
  const double spread = 3.0 * (quantile(0.75) - quantile(0.25));
  if (!(spread > 0.0)) return {};
  // An end of the jump that is near its mass is kept: the density may be far from zero there.
  const auto end = [&](double cut, double limit) {
    const bool near = std::abs(limit - cut) < 0.5 * std::abs(cut - median);
    return std::asinh(((near ? limit : cut) - median) / spread);
  };
  const double first = end(quantile(tail), span.lower);
  const double last = end(quantile(1.0 - tail), span.upper);
  Quadrature rule = gauss_legendre(nodes);
  std::vector<double> places;
  for (Abscissa& node : rule) {
    const double t = std::lerp(first, last, node.z);
    node = {places.emplace_back(median + spread * std::sinh(t)), node.weight * std::cosh(t)};
  }
  const std::vector<double> heights = law.density.values(places);
  double total = 0.0;
  for (std::size_t k = 0; k < nodes; ++k) total += rule[k].weight * heights[k];
  if (!std::isfinite(mass / total)) return {};
  for (Abscissa& node : rule) node.weight *= mass / total;
  return rule;
}

/// Draws from the latent law that lie in the jump, or else near it.
std::vector<double> Jumps::probes(std::size_t jump) const {
  const std::size_t dimension = latent_->dimension;
  const std::span<const double> draws =
      draws_.get([&] { return Sampler(*latent_, {}).draw(draw_count, 0); });
  std::vector<std::size_t> order(draw_count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    const double z = draws[i * dimension + axis_];
    return std::max({spans_[jump].lower - z, z - spans_[jump].upper, 0.0});
  });
  std::vector<double> points;
  for (const std::size_t i : std::span(order).first(probe_count)) {
    const auto point = draws.subspan(i * dimension, dimension);
    points.insert(points.end(), point.begin(), point.end());
  }
  return points;
}

const Quadrature& Jumps::rule(std::size_t jump) const {
  return rules_[jump].get([&] {
    const Evaluator& density = density_.get([&] { return Evaluator(*latent_); });
    const std::vector<double> points = probes(jump);
    Quadrature best;
    std::vector<double> sums(probe_count);
    for (const std::size_t size : sizes) {
      Quadrature finer = rule_of_size(jump, size);
      std::vector<double> found = integrals(density, points, axis_, finer);
      double change = 0.0;
      for (std::size_t k = 0; k < probe_count; ++k)
        change += found[k] == sums[k] ? 0.0 : std::abs(sums[k] / found[k] - 1.0);
      if (!best.empty() && change < tolerance * probe_count) break;
      best = std::move(finer);
      sums = std::move(found);
    }
    return best;
  });
}

}  // namespace lepski::inline law
