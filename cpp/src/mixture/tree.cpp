#include "mixture/tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/linear_algebra.hpp"
#include "field/section.hpp"

namespace lepski::inline mixture {
namespace {

// Worths are in held-out nats a row, on the calibration half of the real tables of 4 to 24 columns.

// Four steps lose 0.03. Under noise a step goes only part of the way, and the root has far to go.
constexpr int clean_steps = 6;
constexpr int noisy_steps = 12;
constexpr int noisy_root_steps = 30;

// A component with fewer rows is not split; 12 loses 0.11. One with fewer than the second is
// dropped.
constexpr double fewest_split = 8.0;
constexpr double fewest_kept = 2.0;

// How far each half moves from the centre, in standard deviations; 0.6 loses 0.02.
constexpr double split_shift = 0.8;

// A scale matrix holds 1 + this times d rows' worth of its parent's shape; twice this loses 0.08.
constexpr double prior_rows_per_axis = 0.25;

// That prior fades once the evidence against the shape is this many times what chance gives. Else
// the parent of two distant clusters would lend them its length for several levels.
constexpr double prior_fading = 8.0;

// And this many rows' worth of its parent's size, so that ties cannot collapse it at once.
constexpr double prior_size_rows = 0.2;

// Of an axis given the earlier ones, in the points' units.
constexpr double least_variance = 1e-14;

// The EM steps use about this many degrees of freedom, and a quarter more for each axis. From 4 to
// 10 is within 0.02. Noise shares a component's tails, so they must then be light.
constexpr double clean_degrees = 5.0;
constexpr double noisy_degrees = 20.0;

// Early levels see only this many points for each component and axis. It costs d / 800 nats at
// most.
constexpr std::size_t points_per_axis = 400;

/// (L L^T)^-1.
Matrix inverse_square_of(const Matrix& lower) {
  Matrix inverse(lower.size, 1.0);
  for (std::size_t j = 0; j < lower.size; ++j)
    solve_cholesky(lower, std::span(inverse.values).subspan(j * lower.size, lower.size));
  return inverse;
}

}  // namespace

Tree::Tree(const GroupedPoints& data, std::vector<std::uint32_t> bag, Random random)
    : data_(&data),
      bag_(std::move(bag)),
      random_(random),
      degrees_(whole_power_degrees((data.is_noisy() ? noisy_degrees : clean_degrees) +
                                       0.25 * static_cast<double>(data.points.dimension),
                                   data.points.dimension)),
      components_{{.centre = std::vector<double>(data.points.dimension),
                   .factor = Matrix(data.points.dimension, 1.0)}} {}

StudentMixture Tree::mixture() const {
  StudentMixture result{.degrees = degrees_, .weights = {}, .centres = {}, .factors = {}};
  result.weights.reserve(components_.size());
  result.centres.reserve(components_.size() * components_[0].centre.size());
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
  const std::size_t dimension = data_->points.dimension;
  const std::size_t seen =
      data_->is_noisy() ? bag_.size() : points_per_axis * dimension * (components_.size() + 4);
  Deconvolution expectation(*data_, std::span(bag_).first(std::min(seen, bag_.size())), mixture());
  std::vector<Shape> parents;
  parents.reserve(components_.size());
  for (Component& component : components_) {
    component.parent = parents.size();
    parents.push_back({square_of(component.factor.values, dimension),
                       inverse_square_of(component.factor), log_determinant(component.factor)});
  }
  if (components_.size() < most) split(expectation, parents, most);
  const int steps = !data_->is_noisy() ? clean_steps : most > 1 ? noisy_steps : noisy_root_steps;
  for (int count = 0; count < steps; ++count) step(expectation, parents);
}

// A component is cut across one axis, at random but mostly where its rows are least like one hump.
// That gains 0.05 over a random direction, and finds two clusters among 32 columns. The halves lie
// on the regression line of the other axes on that one.
void Tree::split(Deconvolution& expectation, std::span<const Shape> parents, std::size_t most) {
  expectation.assign(mixture());
  std::vector<std::size_t> sources(parents.size());
  std::iota(sources.begin(), sources.end(), std::size_t{0});
  for (std::size_t c = 0; c < parents.size() && components_.size() < most; ++c) {
    Component& whole = components_[c];
    // The margin keeps rounding from deciding where the rows are a whole number.
    if (whole.rows < fewest_split - 1e-6) continue;
    std::vector<double> scores = expectation.lumpiness(c);
    for (double& score : scores) score = std::abs(random_.normal()) * (1.0 + score);
    const auto axis = static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
    const Matrix& scale = parents[c].scale;
    const auto shift = [&](std::size_t j) {
      return split_shift * scale(j, axis) / std::sqrt(scale(axis, axis));
    };
    for (std::size_t j = 0; j < scale.size; ++j) {
      for (std::size_t k = 0; k <= j; ++k) whole.factor(j, k) = scale(j, k) - shift(j) * shift(k);
    }
    factorise_with_floor(whole.factor, {});
    whole.weight /= 2.0;
    Component half = whole;
    for (std::size_t j = 0; j < scale.size; ++j) {
      whole.centre[j] += shift(j);
      half.centre[j] -= shift(j);
    }
    components_.push_back(std::move(half));
    sources.push_back(c);
  }
  expectation.inherit(sources);
}

void Tree::step(Deconvolution& expectation, std::span<const Shape> parents) {
  expectation.assign(mixture());
  std::vector<std::size_t> kept;
  kept.reserve(components_.size());
  for (std::size_t c = 0; c < components_.size(); ++c) {
    Component& component = components_[c];
    const ComponentSums& sums = expectation.sums(c);
    if (!(sums.squared_weight > 0.0 && sums.products(0, 0) > 1e-280)) continue;
    component.rows = sums.weight * (sums.weight / sums.squared_weight);
    if (component.rows < fewest_kept - 1e-6) continue;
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
void Tree::update(Component& component, const ComponentSums& sums, const Shape& parent) {
  Matrix& scale = component.factor;
  const double log_volume = log_determinant(scale);
  sums.move_to_moments(component.centre, scale);
  double trace = 0.0;
  for (std::size_t j = 0; j < scale.size; ++j) {
    for (std::size_t k = 0; k <= j; ++k)
      trace += (j == k ? 1.0 : 2.0) * scale(j, k) * parent.precision(j, k);
  }
  const auto dimension = static_cast<double>(scale.size);
  const double size = std::max(trace, 0.0) / dimension + prior_size_rows / component.rows;
  const double prior_rows = 1.0 + prior_rows_per_axis * dimension;
  // Mauchly's statistic for the parent's shape, at the last step's scale matrix.
  const double evidence =
      std::max(component.rows - 2.0 * dimension, 0.0) *
      std::max(dimension * std::log(size) + parent.log_determinant - log_volume, 0.0);
  const double pull = prior_rows / (component.rows + prior_rows) *
                      std::exp(-evidence / (prior_fading * dimension * (dimension + 1.0) / 2.0));
  for (std::size_t j = 0; j < scale.size; ++j) {
    for (std::size_t k = 0; k <= j; ++k)
      scale(j, k) += pull * (size * parent.scale(j, k) - scale(j, k));
  }
  // A cell adds its own variance. Components half a cell wide sum to a comb with teeth of 1.4%.
  std::vector<double> least = sums.squared_extents;
  for (std::size_t j = 0; j < least.size(); ++j) {
    least[j] /= 4.0 * sums.weight;
    scale(j, j) += least[j] / 3.0;
  }
  least.resize(scale.size);
  for (double& variance : least) variance = std::max(variance, least_variance);
  factorise_with_floor(scale, least);
  component.weight = sums.weight;
}

}  // namespace lepski::inline mixture
