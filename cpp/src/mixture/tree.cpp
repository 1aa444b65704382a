#include "mixture/tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/linear_algebra.hpp"
#include "field/section.hpp"

namespace lepski::inline mixture {
namespace {

constexpr int steps_per_level = 6;

// A component with fewer rows is not split, and one with fewer than `fewest_kept` is dropped.
constexpr double fewest_split = 12.0;
constexpr double fewest_kept = 2.0;

// How far each half moves from the centre, in standard deviations.
constexpr double split_shift = 0.6;

// Early levels see only this many points for each component that they have.
constexpr double points_per_component = 2000.0;

constexpr double base_prior_rows = 1.0;
constexpr double prior_rows_per_axis = 0.5;

/// The rows' worth of its parent's shape in a component's scale matrix.
double prior_rows(std::size_t dimension) {
  return base_prior_rows + prior_rows_per_axis * static_cast<double>(dimension);
}

/// About 6 + d / 4, and such that the density's power (nu + d) / 2 is whole.
double degrees_in(std::size_t dimension) {
  const std::size_t degrees = 6 + dimension / 4;
  return static_cast<double>(degrees + (degrees + dimension) % 2);
}

/// (L L^T)^-1.
Matrix inverse_square_of(const Matrix& lower) {
  Matrix inverse(lower.size, 1.0);
  for (std::size_t j = 0; j < lower.size; ++j)
    solve_cholesky(lower, std::span(inverse.values).subspan(j * lower.size, lower.size));
  return inverse;
}

/// Cholesky's factorisation in place. The variance of axis j given the earlier ones is raised to
/// least(j), and to what rounding can resolve.
template <typename Least>
void factorise(Matrix& matrix, Least least) {
  for (std::size_t j = 0; j < matrix.size; ++j) {
    const double floor = std::max(least(j), 1e-9 * matrix(j, j) + 1e-14);
    for (std::size_t k = 0; k <= j; ++k) {
      double rest = matrix(j, k);
      for (std::size_t m = 0; m < k; ++m) rest -= matrix(j, m) * matrix(k, m);
      matrix(k, j) = 0.0;
      matrix(j, k) = k < j ? rest / matrix(k, k) : std::sqrt(std::max(rest, floor));
    }
  }
}

}  // namespace

Tree::Tree(const WeightedPoints& points, std::vector<std::uint32_t> bag, Random random)
    : points_(&points),
      bag_(std::move(bag)),
      random_(random),
      degrees_(degrees_in(points.dimension)),
      components_{{.centre = std::vector<double>(points.dimension),
                   .factor = Matrix(points.dimension, 1.0)}} {}

StudentMixture Tree::mixture() const {
  StudentMixture result{.degrees = degrees_, .weights = {}, .centres = {}, .factors = {}};
  result.weights.reserve(components_.size());
  result.centres.reserve(components_.size() * points_->dimension);
  result.factors.reserve(components_.size() * components_[0].factor.values.size());
  double total = 0.0;
  for (const Component& component : components_) total += component.weight;
  for (const Component& component : components_) {
    result.weights.push_back(component.weight / total);
    result.centres.insert(result.centres.end(), component.centre.begin(), component.centre.end());
    result.factors.insert(result.factors.end(), component.factor.values.begin(),
                          component.factor.values.end());
  }
  return result;
}

void Tree::grow(std::size_t most) {
  const std::size_t dimension = points_->dimension;
  if (components_.size() == 1) root_factor_ = components_[0].factor;
  const auto seen =
      static_cast<std::size_t>(points_per_component * (1.0 + 0.1 * static_cast<double>(dimension)) *
                               static_cast<double>(components_.size() + 1));
  Expectation expectation(*points_, std::span(bag_).first(std::min(seen, bag_.size())),
                          StudentSum(mixture(), dimension));
  std::vector<Shape> parents;
  parents.reserve(components_.size());
  for (Component& component : components_) {
    component.parent = parents.size();
    parents.push_back(
        {square_of(component.factor.values, dimension), inverse_square_of(component.factor)});
  }
  expectation.inherit(split(most));
  for (int count = 0; count < steps_per_level; ++count) step(expectation, parents);
}

// The halves lie along S g, for the component's scale matrix S and a direction g that is random
// where the whole sample is round. So a long component is mostly cut across.
std::vector<std::size_t> Tree::split(std::size_t most) {
  const std::size_t dimension = points_->dimension;
  const std::size_t count = components_.size();
  double total = 0.0;
  for (const Component& component : components_) total += component.weight;
  std::vector<std::size_t> sources(count);
  std::iota(sources.begin(), sources.end(), std::size_t{0});
  std::vector<double> direction(dimension);
  std::vector<double> unit(dimension);
  for (std::size_t c = 0; c < count && components_.size() < most; ++c) {
    Component& whole = components_[c];
    if (whole.rows < fewest_split || whole.weight < 0.5 * total / static_cast<double>(count))
      continue;
    for (std::size_t j = dimension; j-- > 0;) {
      direction[j] = random_.normal();
      for (std::size_t k = j + 1; k < dimension; ++k)
        direction[j] -= root_factor_(k, j) * direction[k];
      direction[j] /= root_factor_(j, j);
    }
    double length = 0.0;
    for (std::size_t j = 0; j < dimension; ++j) {
      unit[j] = 0.0;
      for (std::size_t k = j; k < dimension; ++k) unit[j] += whole.factor(k, j) * direction[k];
      length = std::hypot(length, unit[j]);
    }
    Matrix scale = square_of(whole.factor.values, dimension);
    for (std::size_t j = 0; j < dimension; ++j) {
      direction[j] = 0.0;
      for (std::size_t k = 0; k <= j; ++k)
        direction[j] += whole.factor(j, k) * unit[k] * split_shift / length;
      for (std::size_t k = 0; k <= j; ++k) scale(j, k) -= direction[j] * direction[k];
    }
    factorise(scale, [](std::size_t) { return 0.0; });
    whole.factor = std::move(scale);
    whole.weight /= 2.0;
    Component half = whole;
    for (std::size_t j = 0; j < dimension; ++j) {
      whole.centre[j] += direction[j];
      half.centre[j] -= direction[j];
    }
    components_.push_back(std::move(half));
    sources.push_back(c);
  }
  return sources;
}

void Tree::step(Expectation& expectation, std::span<const Shape> parents) {
  expectation.assign(mixture());
  std::vector<std::size_t> kept;
  kept.reserve(components_.size());
  for (std::size_t c = 0; c < components_.size(); ++c) {
    Component& component = components_[c];
    const ComponentSums& sums = expectation.sums(c, component.centre);
    if (!(sums.squared_weight > 0.0 && sums.products(0, 0) > 1e-280)) continue;
    component.rows = sums.weight * (sums.weight / sums.squared_weight);
    if (component.rows < fewest_kept) continue;
    update(component, sums, parents[component.parent]);
    kept.push_back(c);
  }
  if (kept.size() == components_.size() || kept.empty()) return;
  expectation.inherit(kept);
  components_ = picked(components_, kept);
}

// The M step for Student's law, with the scatter divided by the sum of the discounts, which
// converges faster (Kent, Tyler and Vardi 1994). It is then shrunk to the parent's shape, at the
// scatter's own size.
void Tree::update(Component& component, const ComponentSums& sums, const Shape& parent) const {
  const std::size_t dimension = points_->dimension;
  const double unit = 1.0 / sums.products(0, 0);
  const auto shift = [&](std::size_t j) { return unit * sums.products(j + 1, 0); };
  const auto squared_extent = [&](std::size_t j) {
    return sums.squared_extents.empty() ? 0.0 : sums.squared_extents[j] / sums.weight;
  };
  Matrix& scale = component.factor;
  double trace = 0.0;
  for (std::size_t j = 0; j < dimension; ++j) {
    component.centre[j] += shift(j);
    for (std::size_t k = 0; k <= j; ++k) {
      scale(j, k) = unit * sums.products(j + 1, k + 1) - shift(j) * shift(k);
      trace += (j == k ? 1.0 : 2.0) * scale(j, k) * parent.precision(j, k);
    }
  }
  const double size = std::max(trace, 0.0) / static_cast<double>(dimension) + 0.5 / component.rows;
  const double pull = prior_rows(dimension) / (component.rows + prior_rows(dimension));
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k <= j; ++k)
      scale(j, k) += pull * (size * parent.scale(j, k) - scale(j, k));
    scale(j, j) += squared_extent(j) / 12.0;
  }
  // Components half a cell wide sum to a comb with teeth of 1.4%.
  factorise(scale, [&](std::size_t j) { return squared_extent(j) / 4.0; });
  component.weight = sums.weight;
}

}  // namespace lepski::inline mixture
