// Density as a probability law: tail shares, boxes, quantiles, draws and moments.
#include <algorithm>
#include <cmath>
#include <limits>

#include "api/state.hpp"
#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "base/power_integrals.hpp"
#include "base/threads.hpp"
#include "field/box.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/spline_axis.hpp"
#include "field/student_tail.hpp"
#include "law/moments.hpp"

namespace lepski {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// 8 GiB of values.
constexpr std::size_t max_drawn_values = std::size_t{1} << 30U;

template <typename Function>
std::vector<double> tabulated(std::size_t count, std::size_t grain, Function function) {
  std::vector<double> results(count);
  parallel_for(count, grain, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t i = begin; i < end; ++i) results[i] = function(i);
  });
  return results;
}

/// Splits the box at the seams of the periodic axes from `axis` on.
double wrapped_box(const Density::State& state, std::vector<Bounds>& box, std::size_t axis) {
  const std::vector<Bounds>& bounds = state.proper().bounds;
  if (axis >= bounds.size()) return state.law().box_mass(box);
  const Bounds side = box[axis];
  double total = 0.0;
  for (const Bounds& part : unwrapped(side, bounds[axis])) {
    box[axis] = part;
    total += wrapped_box(state, box, axis + 1);
  }
  box[axis] = side;
  return total;
}

double line_moment(const Field& field, int order, double about) {
  const Bounds bounds = bounds_on(field, 0);
  double total = 0.0;
  for (const Patch& patch : field.patches) {
    total += contracted(patch, {SplineAxis(patch, 0, bounds).integrals({}, order, about)});
  }
  for (const NormalKernels& kernels : field.kernels) {
    for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel) {
      total +=
          kernels.weights[kernel] * NormalAxis::of(kernels, kernel, 0, bounds).moment(order, about);
    }
  }
  for (const StudentMixture& mixture : field.mixtures)
    total += student_moment(mixture, order, about);
  return total;
}

}  // namespace

std::vector<double> Density::cdf(std::span<const double> points) const {
  if (dimension() > 1) return probability(std::vector(points.size(), -infinity), points);
  const Cumulative& law = state_->law().cumulative();
  return tabulated(points.size(), 2048, [&](std::size_t i) { return law.cdf(points[i]); });
}

std::vector<double> Density::sf(std::span<const double> points) const {
  if (dimension() > 1) return probability(points, std::vector(points.size(), infinity));
  const Cumulative& law = state_->law().cumulative();
  return tabulated(points.size(), 2048, [&](std::size_t i) { return law.sf(points[i]); });
}

std::vector<double> Density::probability(std::span<const double> lower,
                                         std::span<const double> upper) const {
  const std::size_t count = state_->count(lower);
  if (upper.size() != lower.size()) refuse("lower and upper must have as many points");
  // Made here once, and not by every thread.
  const std::size_t axes = state_->law().dimension();
  return tabulated(count, axes == 1 ? 1024 : 4, [&](std::size_t i) {
    std::vector<Bounds> box(axes);
    for (std::size_t j = 0; j < axes; ++j) {
      box[j] = {lower[i * axes + j], upper[i * axes + j]};
      if (std::isnan(box[j].lower) || std::isnan(box[j].upper)) return not_a_number;
    }
    return std::clamp(wrapped_box(*state_, box, 0), 0.0, 1.0);
  });
}

std::vector<double> Density::ppf(std::span<const double> probabilities) const {
  state_->require_line("ppf");
  const FittedLaw& law = state_->law();
  const Bounds bounds = bounds_on(state_->proper(), 0);
  return tabulated(probabilities.size(), 2048, [&](std::size_t i) {
    const double probability = probabilities[i];
    if (probability > 0.0 && probability < 1.0) return law.quantile(probability);
    if (probability == 0.0) return bounds.lower;
    return probability == 1.0 ? bounds.upper : not_a_number;
  });
}

std::vector<double> Density::rvs(std::size_t count, std::uint64_t seed) const {
  if (count > max_drawn_values / dimension()) {
    refuse("size asks for more than 2^30 values (", count, " points); draw them in batches");
  }
  return state_->law().draw(count, seed);
}

std::vector<double> Density::mean() const { return state_->moments(false).mean; }
Matrix Density::cov() const { return state_->moments(true).covariance; }

std::vector<double> Density::var() const {
  std::vector<double> variances(dimension());
  for (std::size_t j = 0; j < dimension(); ++j)
    variances[j] = state_->moments(false).covariance(j, j);
  return variances;
}

WeightedNodes Density::quadrature() const {
  const FittedLaw& law = state_->law();
  if (dimension() > 1) {
    const std::size_t count = dimension() <= max_lattice_dimension ? 1U << 18U : 1U << 15U;
    return {law.draw(count, 0), std::vector(count, 1.0 / static_cast<double>(count))};
  }
  WeightedNodes nodes;
  const auto add = [&](double x, double weight) {
    // Past a bound there is only a trace, but a function may not be defined there.
    if (!is_inside(law.bounds()[0], x) || weight == 0.0) return;
    nodes.points.push_back(x);
    nodes.weights.push_back(weight);
  };
  for (const LawTerm& term : law.terms()) {
    if (!(term.mass() > 0.0)) continue;
    for (const auto& [x, weight] : axis_quadrature(term, 0)) add(x, weight * term.mass());
  }
  for (const Atom& atom : law.atoms()) add(atom.point[0], atom.share);
  return nodes;
}

double Density::entropy() const {
  const FittedLaw& law = state_->law();
  WeightedNodes nodes;
  double total = 0.0;
  if (dimension() == 1) {
    nodes = quadrature();
  } else {
    const auto& [logs, share] = law.scores();
    for (const double value : logs) total -= share * value / static_cast<double>(logs.size());
    for (const Atom& atom : share < 1.0 ? law.atoms() : std::span<const Atom>()) {
      nodes.points.insert(nodes.points.end(), atom.point.begin(), atom.point.end());
      nodes.weights.push_back(atom.share);
    }
  }
  const std::vector<double> logs = law.log_values(nodes.points);
  for (std::size_t k = 0; k < logs.size(); ++k)
    total -= logs[k] > -infinity ? nodes.weights[k] * logs[k] : 0.0;
  // An atom counts by its mass, which `log_values` has divided by a width.
  for (std::size_t j = 0; j < law.columns().size(); ++j) {
    const double width = law.columns()[j].width;
    if (width == 0.0) continue;
    for (const Atom& atom : law.atoms_on(j)) total -= atom.share * std::log(width);
  }
  return total;
}

double Density::moment(int order, double about) const {
  state_->require_line("moment");
  if (order < 0 || order > max_moment_order)
    refuse("order must be from 0 to ", max_moment_order, "; got ", order);
  double total = 0.0;
  for (const LawTerm& term : state_->law().terms()) {
    if (term.has_closed_moments()) {
      total += line_moment(term.latent(), order, about);
      continue;
    }
    for (const auto& [x, weight] : axis_quadrature(term, 0))
      total += term.mass() * weight * raised(x - about, order);
  }
  for (const Atom& atom : estimate().atoms)
    total += atom.share * std::pow(atom.point[0] - about, order);
  return total;
}

}  // namespace lepski
