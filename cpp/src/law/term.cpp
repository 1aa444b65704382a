#include "law/term.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "base/random.hpp"
#include "base/threads.hpp"
#include "field/box.hpp"
#include "field/field_queries.hpp"
#include "field/shortcuts.hpp"
#include "field/student_images.hpp"

namespace lepski::inline law {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// On more jumps than this, a point gets a Latin hypercube in place of a product rule.
constexpr std::size_t max_product_axes = 3;
constexpr std::size_t hypercube_points = 128;

// 128 MiB of values.
constexpr double max_latent_grid = 1 << 24;

/// The most nodes on each of `count` jumps: fewer off a lattice, where a value costs far more. For
/// three jumps of a correlated normal law, 6 nodes err by up to 30%.
std::size_t node_limit(std::size_t dimension, std::size_t count) {
  if (dimension <= max_lattice_dimension || count <= 1) return 64;
  return count == 2 ? 16 : 12;
}

Cubature product_of(std::span<const Quadrature> rules) {
  std::size_t size = 1;
  for (const Quadrature& rule : rules) size *= rule.size();
  Cubature product{std::vector<double>(size * rules.size()), std::vector<double>(size)};
  std::size_t run = 1;
  for (std::size_t j = 0; j < rules.size() && size > 0; ++j) {
    for (std::size_t k = 0; k < rules[j].size(); ++k) {
      const double log_weight = std::log(rules[j][k].weight);
      for (std::size_t start = k * run; start < size; start += run * rules[j].size()) {
        for (std::size_t i = start; i < start + run; ++i) {
          product.points[i * rules.size() + j] = rules[j][k].z;
          product.log_weights[i] += log_weight;
        }
      }
    }
    run *= rules[j].size();
  }
  return product;
}

/// `hypercube_points` nodes in a fixed random order, picked in proportion to the mass that each
/// stands for. The mean of their weights times a function estimates the rule's sum.
Quadrature resampled(const Quadrature& rule, const Evaluator& marginal, std::size_t axis) {
  std::vector<double> places;
  places.reserve(rule.size());
  for (const Abscissa& node : rule) places.push_back(node.z);
  const std::vector<double> heights = marginal.values(places);
  std::vector<double> masses;
  masses.reserve(rule.size());
  double total = 0.0;
  for (std::size_t k = 0; k < rule.size(); ++k)
    masses.push_back(total += rule[k].weight * heights[k]);
  Quadrature picks;
  for (std::size_t i = 0, k = 0; i < hypercube_points && total > 0.0; ++i) {
    while (masses[k] < total * (static_cast<double>(i) + 0.5) / hypercube_points) ++k;
    picks.push_back({places[k], total / heights[k]});
  }
  Random(axis).shuffle(picks);
  return picks;
}

/// A rule of one node serves every point.
Cubature hypercube_of(std::span<const Quadrature> rules) {
  Cubature cube;
  if (std::ranges::any_of(rules, &Quadrature::empty)) return cube;
  for (std::size_t i = 0; i < hypercube_points; ++i) {
    double& log_weight = cube.log_weights.emplace_back(-std::log(hypercube_points));
    for (const Quadrature& rule : rules) {
      cube.points.push_back(rule[i % rule.size()].z);
      log_weight += std::log(rule[i % rule.size()].weight);
    }
  }
  return cube;
}

double log_integral(const Evaluator& density, const Cubature& cubature) {
  std::vector<double> logs = density.log_values(cubature.points);
  double top = -infinity;
  for (std::size_t k = 0; k < logs.size(); ++k)
    top = std::max(top, logs[k] += cubature.log_weights[k]);
  if (top == -infinity) return top;
  double sum = 0.0;
  for (const double value : logs) sum += std::exp(value - top);
  return top + std::log(sum);
}

/// The latent lines of one axis of a grid. Line i of the grid is their sum from `ranges[i].first`
/// to `ranges[i].second`, with these weights.
struct GridAxis {
  std::vector<double> weights;
  std::vector<std::pair<std::size_t, std::size_t>> ranges;

  /// `outer` and `inner` count the entries of the axes before and after this one.
  [[nodiscard]] std::vector<double> summed(std::span<const double> values, std::size_t outer,
                                           std::size_t inner) const {
    std::vector<double> sums(outer * ranges.size() * inner);
    double* target = sums.data();
    for (std::size_t slab = 0; slab < outer; ++slab) {
      for (const auto& [first, end] : ranges) {
        for (std::size_t line = first; line < end; ++line) {
          const double* source = &values[(slab * weights.size() + line) * inner];
          for (std::size_t i = 0; i < inner; ++i) target[i] += weights[line] * source[i];
        }
        target += inner;
      }
    }
    return sums;
  }
};

}  // namespace

LawTerm::LawTerm(const Field& latent, std::span<const Transform> transforms)
    : latent_(&latent), transforms_(transforms) {
  for (std::size_t j = 0; j < dimension(); ++j) jumps_.emplace_back(transform(j), latent, j);
}

const Transform& LawTerm::transform(std::size_t axis) const {
  static const Transform identity;
  return transforms_.empty() ? identity : transforms_[axis];
}

bool LawTerm::is_plain() const { return std::ranges::all_of(transforms_, &Transform::is_identity); }

bool LawTerm::has_closed_moments() const { return is_plain() && !has_images(*latent_); }

double LawTerm::mass() const {
  return mass_.get([&] { return field::mass(*latent_); });
}

const Evaluator& LawTerm::evaluator(bool exact) const {
  if (exact || !wants_shortcuts(*latent_)) return exact_.get([&] { return Evaluator(*latent_); });
  return scattered_.get([&] { return Evaluator(*latent_, shortcuts_for(*latent_)); });
}

Quadrature LawTerm::axis_rule(std::size_t axis, double x, const AxisReading& reading,
                              std::size_t most) const {
  const auto jump = reading.width > 0.0 ? jumps_[axis].find(x) : std::nullopt;
  Quadrature rule = jump ? jumps_[axis].rule(*jump, most) : Quadrature();
  for (Abscissa& node : rule) node.weight /= reading.width;
  const auto [z, slope] = transform(axis)(x);
  if (!(jump && reading.discrete) && slope > 0.0) rule.push_back({z, slope});
  return rule;
}

std::size_t LawTerm::jumps_at(std::span<const std::size_t> axes, std::span<const double> point,
                              const Reading& reading) const {
  std::size_t count = 0;
  for (std::size_t k = 0; k < axes.size(); ++k)
    count += reading[axes[k]].width > 0.0 && jumps_[axes[k]].find(point[k]) ? 1U : 0U;
  return count;
}

Cubature LawTerm::cubature(std::span<const std::size_t> axes, std::span<const double> point,
                           const Reading& reading) const {
  const std::size_t count = jumps_at(axes, point, reading);
  std::vector<Quadrature> rules;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const std::size_t j = axes[k];
    Quadrature& rule =
        rules.emplace_back(axis_rule(j, point[k], reading[j], node_limit(dimension(), count)));
    if (count > max_product_axes && rule.size() > 1)
      rule = resampled(rule, jumps_[j].axis_law().density, j);
  }
  return count > max_product_axes ? hypercube_of(rules) : product_of(rules);
}

/// Replaces the results at the points that lie on a jump. Each distinct one is integrated once.
void LawTerm::read_jumps(std::span<const double> points, const Reading& reading,
                         const Evaluator& density, Scale scale, std::span<double> results) const {
  std::vector<std::size_t> read;
  for (std::size_t j = 0; j < dimension(); ++j) {
    if (reading[j].width > 0.0 && !jumps_[j].points().empty()) read.push_back(j);
  }
  if (read.empty()) return;
  const auto point = [&](std::size_t i) { return points.subspan(i * dimension(), dimension()); };
  std::unordered_map<std::string_view, std::size_t> seen;
  std::vector<std::size_t> distinct;
  std::vector<std::pair<std::size_t, std::size_t>> copies;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto on_jump = [&](std::size_t j) { return jumps_[j].find(point(i)[j]).has_value(); };
    if (std::isnan(results[i]) || std::ranges::none_of(read, on_jump)) continue;
    const std::string_view bytes(reinterpret_cast<const char*>(point(i).data()),
                                 point(i).size_bytes());
    const auto [first, is_new] = seen.try_emplace(bytes, i);
    if (is_new) distinct.push_back(i);
    if (!is_new) copies.emplace_back(i, first->second);
  }
  std::vector<std::size_t> axes(dimension());
  std::iota(axes.begin(), axes.end(), 0);
  parallel_for(distinct.size(), 32, [&](std::size_t begin, std::size_t end, int) {
    for (const std::size_t i : std::span(distinct).subspan(begin, end - begin)) {
      const double found = log_integral(density, cubature(axes, point(i), reading));
      results[i] = scale == Scale::linear ? std::exp(found) : found;
    }
  });
  for (const auto& [copy, first] : copies) results[copy] = results[first];
}

std::vector<double> LawTerm::evaluate(std::span<const double> points, const Reading& reading,
                                      const Evaluator& density, Scale scale) const {
  const auto latent_values = [&](std::span<const double> at) {
    return scale == Scale::linear ? density.values(at) : density.log_values(at);
  };
  if (is_plain()) return latent_values(points);
  const std::size_t axes = dimension();
  std::vector<double> results(points.size() / axes);
  const std::size_t grain = axes <= max_lattice_dimension ? 4096 : 128;
  parallel_for(results.size(), grain, [&](std::size_t begin, std::size_t end, int) {
    const auto given = points.subspan(begin * axes, (end - begin) * axes);
    std::vector<double> mapped(given.size());
    std::vector<double> slopes(given.size());
    for (std::size_t j = 0; j < axes; ++j) {
      for (std::size_t k = j; k < given.size(); k += axes) {
        const auto [z, slope] = transforms_[j](given[k]);
        mapped[k] = z;
        slopes[k] = slope;
      }
    }
    const std::vector<double> found = latent_values(mapped);
    for (std::size_t i = 0; i < found.size(); ++i) {
      double value = found[i];
      for (const double slope : std::span(slopes).subspan(i * axes, axes))
        value = scale == Scale::linear ? value * slope : value + std::log(slope);
      results[begin + i] = value;
    }
  });
  read_jumps(points, reading, density, scale, results);
  return results;
}

std::vector<double> LawTerm::values(std::span<const double> points, const Reading& reading,
                                    bool exact) const {
  return evaluate(points, reading, evaluator(exact), Scale::linear);
}

std::vector<double> LawTerm::log_values(std::span<const double> points,
                                        const Reading& reading) const {
  return evaluate(points, reading, evaluator(false), Scale::logarithmic);
}

std::vector<double> LawTerm::grid(std::span<const std::vector<double>> axes,
                                  const Reading& reading) const {
  if (is_plain()) return evaluator(true).grid(axes);
  std::vector<std::vector<double>> lines(axes.size());
  std::vector<GridAxis> sums(axes.size());
  std::size_t size = 1;
  double latent_size = 1.0;
  for (std::size_t j = 0; j < axes.size(); ++j) {
    for (std::size_t i = 0; i < axes[j].size(); ++i) {
      if (i > 0 && axes[j][i] == axes[j][i - 1]) {
        sums[j].ranges.push_back(sums[j].ranges.back());
        continue;
      }
      const std::size_t first = lines[j].size();
      for (const Abscissa& node : axis_rule(j, axes[j][i], reading[j], node_limit(1, 1))) {
        lines[j].push_back(node.z);
        sums[j].weights.push_back(node.weight);
      }
      sums[j].ranges.emplace_back(first, lines[j].size());
    }
    size *= axes[j].size();
    latent_size *= static_cast<double>(lines[j].size());
  }
  if (latent_size == 0.0) return std::vector<double>(size);
  if (latent_size > std::max(max_latent_grid, static_cast<double>(size)) ||
      (axes.size() > max_lattice_dimension && std::ranges::any_of(reading, &AxisReading::discrete)))
    return values(grid_points(axes, 0, size), reading, true);
  std::vector<double> found = evaluator(true).grid(lines);
  std::size_t outer = 1;
  for (std::size_t j = 0; j < axes.size(); ++j) {
    found = sums[j].summed(found, outer, found.size() / outer / lines[j].size());
    outer *= axes[j].size();
  }
  return found;
}

double LawTerm::box_mass(std::span<const Bounds> box) const {
  std::vector<Bounds> sides;
  sides.reserve(box.size());
  for (std::size_t j = 0; j < box.size(); ++j)
    sides.push_back({transform(j)(box[j].lower).value, transform(j)(box[j].upper).value});
  return field::box_mass(*latent_, sides);
}

void LawTerm::invert(std::span<double> points) const {
  for (std::size_t j = 0; j < transforms_.size(); ++j) {
    for (std::size_t k = j; k < points.size(); k += dimension())
      points[k] = transforms_[j].inverse(points[k]);
  }
}

}  // namespace lepski::inline law
