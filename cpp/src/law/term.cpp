#include "law/term.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "field/box.hpp"
#include "field/field_queries.hpp"
#include "field/kernel_sum.hpp"
#include "field/shortcuts.hpp"
#include "field/student_across.hpp"
#include "field/student_images.hpp"

namespace lepski::inline law {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// 128 MiB of values.
constexpr double max_latent_grid = 1 << 24;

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

Quadrature LawTerm::axis_rule(std::size_t axis, double x, const AxisReading& reading) const {
  const auto jump = reading.width > 0.0 ? jumps_[axis].find(x) : std::nullopt;
  Quadrature rule = jump ? jumps_[axis].rule(*jump) : Quadrature();
  for (Abscissa& node : rule) node.weight /= reading.width;
  const auto [z, slope] = transform(axis)(x);
  if (!(jump && reading.discrete) && slope > 0.0) rule.push_back({z, slope});
  return rule;
}

std::vector<std::size_t> LawTerm::jumps_at(std::span<const std::size_t> axes,
                                           std::span<const double> point,
                                           const Reading& reading) const {
  std::vector<std::size_t> entries;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (reading[axes[k]].width > 0.0 && jumps_[axes[k]].find(point[k])) entries.push_back(k);
  }
  return entries;
}

Cubature LawTerm::cubature(std::span<const std::size_t> axes, std::span<const double> point,
                           const Reading& reading) const {
  std::vector<Quadrature> rules;
  rules.reserve(axes.size());
  for (std::size_t k = 0; k < axes.size(); ++k)
    rules.push_back(axis_rule(axes[k], point[k], reading[axes[k]]));
  return product_of(rules);
}

bool LawTerm::is_student() const { return latent_->patches.empty() && latent_->kernels.empty(); }

/// A point on the latent axes. The term's value is the integral there, times a factor.
struct LawTerm::Crossing {
  std::vector<double> held;
  std::vector<Side> sides;
  double log_factor = 0.0;
};

LawTerm::Crossing LawTerm::crossing(std::span<const std::size_t> axes,
                                    std::span<const double> point, const Reading& reading) const {
  Crossing found;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const std::size_t j = axes[k];
    const auto [z, slope] = transform(j)(point[k]);
    const auto [width, discrete] = reading[j];
    if (const auto jump = width > 0.0 ? jumps_[j].find(point[k]) : std::nullopt) {
      found.sides.push_back({jumps_[j].span(*jump), discrete ? 0.0 : slope * width});
      found.log_factor -= std::log(width);
      continue;
    }
    const Bounds bounds = bounds_on(*latent_, j);
    const double place = wrapped(z, bounds);
    found.held.push_back(is_inside(bounds, place) ? place : 0.0);
    found.log_factor += is_inside(bounds, place) ? std::log(slope) : -infinity;
  }
  return found;
}

Slice LawTerm::student_slice(const Section& section, const Reading& reading) const {
  std::vector<std::size_t> axes = section.fixed;
  axes.insert(axes.end(), section.kept.begin(), section.kept.end());
  Field joint = section_of(*latent_, {axes, {}, {}});
  normalise(joint, mass());
  std::vector<Bounds> periods(axes.size());
  for (std::size_t k = 0; k < section.fixed.size(); ++k) periods[k] = bounds_on(joint, k);
  const std::vector<std::size_t> crossed = jumps_at(section.fixed, section.values, reading);
  const auto [held, sides, log_factor] = crossing(section.fixed, section.values, reading);
  Field field{section.kept.size(), {}, {}, picked(latent_->bounds, section.kept)};
  double total = -infinity;
  for (const StudentMixture& mixture : joint.mixtures) {
    total = StudentAcross(images_of(mixture, periods), axes.size(), crossed, field.dimension)
                .log_added(total, held, sides, &field.mixtures.emplace_back());
    if (field.mixtures.back().weights.empty()) field.mixtures.pop_back();
  }
  if (!std::isfinite(total + log_factor)) return {};
  for (StudentMixture& mixture : field.mixtures) {
    for (double& weight : mixture.weights) weight = std::exp(std::max(weight - total, -600.0));
  }
  return {std::move(field), total + log_factor};
}

/// Replaces the results at the points that lie on a jump. Each distinct one is integrated once.
void LawTerm::read_jumps(std::span<const double> points, const Reading& reading,
                         const Evaluator& density, Scale scale, std::span<double> results) const {
  const auto is_read = [](const AxisReading& axis, const Jumps& jumps) {
    return axis.width > 0.0 && !jumps.points().empty();
  };
  if (std::ranges::equal(reading, jumps_, std::not_fn(is_read))) return;
  const auto point = [&](std::size_t i) { return points.subspan(i * dimension(), dimension()); };
  std::vector<std::size_t> axes(dimension());
  std::iota(axes.begin(), axes.end(), 0);
  std::unordered_map<std::string_view, std::size_t> seen;
  std::vector<std::pair<std::vector<std::size_t>, std::size_t>> distinct;
  std::vector<std::pair<std::size_t, std::size_t>> copies;
  for (std::size_t i = 0; i < results.size(); ++i) {
    std::vector<std::size_t> crossed = jumps_at(axes, point(i), reading);
    if (std::isnan(results[i]) || crossed.empty()) continue;
    const std::string_view bytes(reinterpret_cast<const char*>(point(i).data()),
                                 point(i).size_bytes());
    const auto [first, is_new] = seen.try_emplace(bytes, i);
    if (is_new) distinct.emplace_back(std::move(crossed), i);
    if (!is_new) copies.emplace_back(i, first->second);
  }
  // Neighbours with jumps on the same axes share the mixtures' factors.
  std::ranges::sort(distinct);
  parallel_for(distinct.size(), 64, [&](std::size_t begin, std::size_t end, int) {
    std::vector<StudentAcross> mixtures;
    for (std::size_t k = begin; k < end; ++k) {
      check_interrupt();
      const auto& [crossed, i] = distinct[k];
      double found = -infinity;
      if (is_student()) {
        if (k == begin || crossed != distinct[k - 1].first) {
          mixtures.clear();
          for (const StudentMixture& mixture : latent_->mixtures)
            mixtures.emplace_back(images_of(mixture, latent_->bounds), dimension(), crossed);
        }
        const auto [held, sides, log_factor] = crossing(axes, point(i), reading);
        for (const StudentAcross& mixture : mixtures) found = mixture.log_added(found, held, sides);
        found += log_factor;
      } else {
        found = log_integral(density, cubature(axes, point(i), reading));
      }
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
      for (const Abscissa& node : axis_rule(j, axes[j][i], reading[j])) {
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
