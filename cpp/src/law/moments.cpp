#include "law/moments.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "base/bisection.hpp"
#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "field/pieces.hpp"

namespace lepski::inline law {
namespace {

constexpr std::array tail_shares{0.5,   0.4,   0.3,   0.2,   0.1,   0.03,  1e-2,  1e-3,
                                 1e-4,  1e-5,  1e-6,  1e-8,  1e-10, 1e-12, 1e-14, 1e-16,
                                 1e-18, 1e-20, 1e-22, 1e-24, 1e-27, 1e-30};

// Normal scores leave 1e-7 of the mass beyond their last knot.
constexpr double trace = 3e-7;

// A panel is halved until its nodes give its exact mass to these relative and absolute errors. Far
// from the origin the nodes' own rounding forbids that, hence the limit.
constexpr std::size_t panel_nodes = 6;
constexpr double exact_tolerance = 1e-8;
constexpr double pooled_tolerance = 1e-3;
constexpr double rounding = 1e-13;
constexpr std::size_t max_splits = 1 << 12;

// Up to four dimensions, a correlation r then has a standard error of (1 - r^2) / 1000 if the law
// is near normal. In 64 and more it is four times that.
constexpr std::size_t drawn_values = 1 << 22;
constexpr std::size_t most_draws = 1 << 20;
constexpr std::size_t least_draws = 1 << 16;

/// A point where a rising function is within a twentieth of zero, or else where it passes zero.
double near_root(const auto& rising) {
  std::optional<double> near;
  const double passed = first_true([&](double z) {
    if (near) return true;
    const double value = rising(z);
    if (std::abs(value) < 0.05) near = z;
    return value >= 0.0;
  });
  return near.value_or(passed);
}

/// Some dozens of the `ends`, with the outermost and every jump. Halving restores those that
/// matter.
std::vector<double> thinned(std::span<const double> ends, const Jumps& jumps) {
  const std::size_t stride = 1 + ends.size() / 32;
  std::vector<double> kept;
  for (std::size_t k = 0; k < ends.size(); ++k) {
    if (k % stride == 0 || k + 1 == ends.size() || jumps.find(ends[k])) kept.push_back(ends[k]);
  }
  return kept;
}

Moments axis_moments(const LawTerm& term) {
  Moments found{std::vector<double>(term.dimension()), Matrix(term.dimension())};
  parallel_for(term.dimension(), 1, [&](std::size_t j, std::size_t, int) {
    const Quadrature rule = axis_quadrature(term, j);
    // About the heaviest node, so that a far origin costs no digits.
    const double origin = rule.empty() ? 0.0 : std::ranges::max(rule, {}, &Abscissa::weight).z;
    double shift = 0.0;
    for (const auto& [x, weight] : rule) shift += weight * (x - origin);
    found.mean[j] = origin + shift;
    for (const auto& [x, weight] : rule)
      found.covariance(j, j) += weight * (x - origin - shift) * (x - origin - shift);
  });
  return found;
}

/// Fills in the covariances between axes.
void correlate(const LawTerm& term, std::uint64_t seed, Moments& known) {
  const std::size_t dimension = term.dimension();
  const auto whole = std::clamp(drawn_values / dimension, least_draws, most_draws);
  // In whole blocks, so that a trace of mass does not change the draws.
  const auto count =
      1024 *
      (1 + static_cast<std::size_t>(term.mass() * static_cast<double>(whole) / 1024.0 + 0.5001));
  std::vector<double> points = Sampler(term.latent(), {}).draw(count, seed);
  term.invert(points);
  Matrix sums(dimension);
  for (std::size_t start = 0; start < points.size(); start += dimension) {
    double* point = &points[start];
    for (std::size_t j = 0; j < dimension; ++j) {
      point[j] -= known.mean[j];
      for (std::size_t k = 0; k <= j; ++k) sums(j, k) += point[j] * point[k];
    }
  }
  std::vector<double> scales;
  for (std::size_t j = 0; j < dimension; ++j) {
    scales.push_back(sums(j, j) > 0.0 ? std::sqrt(known.covariance(j, j) / sums(j, j)) : 0.0);
    for (std::size_t k = 0; k < j; ++k)
      known.covariance(j, k) = known.covariance(k, j) = sums(j, k) * scales[j] * scales[k];
  }
}

}  // namespace

std::vector<double> breakpoints(const LawTerm& term, std::size_t axis) {
  const Cumulative& latent = term.jumps(axis).pooled_law().cumulative;
  std::vector<double> points = latent.knots();
  for (const double share : tail_shares) {
    points.push_back(near_root([&](double z) { return latent.cdf(z) / share - 1.0; }));
    points.push_back(near_root([&](double z) { return 1.0 - latent.sf(z) / share; }));
  }
  const Transform& transform = term.transform(axis);
  for (double& point : points) point = transform.inverse(point);
  points.insert(points.end(), transform.knots.begin(), transform.knots.end());
  // A trace of a heavy latent tail, which a flat end throws far, must not swamp the moments.
  Bounds support;
  if (!transform.is_identity()) {
    if (latent.cdf(transform.values.front()) < trace) support.lower = transform.knots.front();
    if (latent.sf(transform.values.back()) < trace) support.upper = transform.knots.back();
  }
  std::erase_if(points, [&](double x) { return !is_inside(support, x); });
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
  return points;
}

Quadrature axis_quadrature(const LawTerm& term, std::size_t axis) {
  const Jumps& jumps = term.jumps(axis);
  const Transform& transform = term.transform(axis);
  const LawTerm line(jumps.pooled_law().field, {&transform, 1});
  const Quadrature unit = gauss_legendre(panel_nodes);
  Quadrature rule;
  const Cumulative& latent = jumps.pooled_law().cumulative;
  for (std::size_t k = 0; k < jumps.points().size(); ++k)
    rule.push_back({jumps.points()[k], latent.between(jumps.span(k).lower, jumps.span(k).upper)});
  std::vector<double> ends = breakpoints(term, axis);
  const bool pooled = jumps.is_pooled();
  const double tolerance = pooled ? pooled_tolerance : exact_tolerance;
  if (pooled) ends = thinned(ends, jumps);
  rule.push_back({ends.front(), latent.cdf(transform.interval(ends.front()).lower)});
  rule.push_back({ends.back(), latent.sf(transform(ends.back()).value)});
  std::vector<Bounds> panels;
  for (std::size_t k = 1; k < ends.size(); ++k) panels.push_back({ends[k - 1], ends[k]});
  for (std::size_t splits = 0; !panels.empty();) {
    std::vector<double> nodes;
    for (const Bounds& panel : panels) {
      for (const Abscissa& node : unit)
        nodes.push_back(std::lerp(panel.lower, panel.upper, node.z));
    }
    const std::vector<double> heights = line.values(nodes, Reading(1), true);
    std::vector<Bounds> halves;
    for (std::size_t p = 0; p < panels.size(); ++p) {
      check_interrupt();
      const double lower = panels[p].lower;
      const double upper = panels[p].upper;
      const double mass = latent.between(transform(lower).value, transform.interval(upper).lower);
      const double middle = std::midpoint(lower, upper);
      double mean = 0.0;
      for (std::size_t k = 0; k < panel_nodes; ++k)
        mean += unit[k].weight * heights[p * panel_nodes + k];
      if (std::abs(mean * (upper - lower) - mass) > tolerance * mass + rounding &&
          splits < max_splits) {
        ++splits;
        halves.insert(halves.end(), {{lower, middle}, {middle, upper}});
      } else if (mean > 0.0) {
        for (std::size_t k = 0, i = p * panel_nodes; k < panel_nodes; ++k, ++i)
          rule.push_back({nodes[i], mass * unit[k].weight * (heights[i] / mean)});
      } else {
        rule.push_back({middle, mass});
      }
    }
    panels = std::move(halves);
  }
  std::erase_if(rule, [](const Abscissa& node) { return !(node.weight > 0.0); });
  return rule;
}

Moments law_moments(const FittedLaw& law, bool correlated) {
  MomentSum sum(law.dimension());
  std::uint64_t seed = 0;
  for (const LawTerm& term : law.terms()) {
    if (term.has_closed_moments()) {
      sum.add(term.latent());
      continue;
    }
    Moments found = axis_moments(term);
    if (correlated && law.dimension() > 1) correlate(term, seed++, found);
    sum.add(term.mass(), found.mean, found.covariance, 1.0);
  }
  const Matrix none(law.dimension());
  for (const Atom& atom : law.atoms()) sum.add(atom.share, atom.point, none, 0.0);
  return sum.moments();
}

}  // namespace lepski::inline law
