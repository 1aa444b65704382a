#include "mixture/tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/batched_algebra.hpp"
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

/// Until the mixture is factorised, it holds scale matrices in place of their factors.
void add_component(StudentMixture& mixture, double weight, std::span<const double> centre,
                   const Matrix& scale) {
  mixture.weights.push_back(weight);
  mixture.centres.insert(mixture.centres.end(), centre.begin(), centre.end());
  mixture.factors.insert(mixture.factors.end(), scale.values.begin(), scale.values.end());
}

StudentMixture with_room(double degrees, std::size_t components, std::size_t dimension) {
  StudentMixture empty{degrees, {}, {}, {}};
  empty.weights.reserve(components);
  empty.centres.reserve(components * dimension);
  empty.factors.reserve(components * dimension * dimension);
  return empty;
}

}  // namespace

Tree::Tree(const GroupedPoints& data, std::vector<std::uint32_t> bag, Random random)
    : data_(&data), bag_(std::move(bag)), random_(random), lineages_(1) {
  const std::size_t dimension = data.points.dimension;
  mixture_.degrees = whole_power_degrees(
      (data.is_noisy() ? noisy_degrees : clean_degrees) + 0.25 * static_cast<double>(dimension),
      dimension);
  add_component(mixture_, 1.0, std::vector<double>(dimension), Matrix(dimension, 1.0));
}

void Tree::grow(std::size_t most) {
  const std::size_t dimension = data_->points.dimension;
  const std::size_t seen =
      data_->is_noisy() ? bag_.size() : points_per_axis * dimension * (lineages_.size() + 4);
  Deconvolution expectation(*data_, std::span(bag_).first(std::min(seen, bag_.size())), mixture_);
  std::vector<Shape> parents;
  parents.reserve(lineages_.size());
  Matrix factor(dimension);
  for (Lineage& lineage : lineages_) {
    lineage.parent = parents.size();
    std::ranges::copy(factor_of(mixture_, lineage.parent, dimension), factor.values.begin());
    parents.push_back(
        {square_of(factor.values, dimension), inverse_square_of(factor), log_determinant(factor)});
  }
  if (lineages_.size() < most) split(expectation, parents, most);
  const int steps = !data_->is_noisy() ? clean_steps : most > 1 ? noisy_steps : noisy_root_steps;
  for (int count = 0; count < steps; ++count) step(expectation, parents);
}

// A component is cut across one axis, at random but mostly where its rows are least like one hump.
// That gains 0.05 over a random direction, and finds two clusters among 32 columns. The halves lie
// on the regression line of the other axes on that one.
void Tree::split(Deconvolution& expectation, std::span<const Shape> parents, std::size_t most) {
  const std::size_t dimension = data_->points.dimension;
  expectation.assign(mixture_);
  StudentMixture next = with_room(mixture_.degrees, 2 * parents.size(), dimension);
  std::vector<std::size_t> sources;
  std::vector<double> shift(dimension);
  for (std::size_t c = 0; c < parents.size(); ++c) {
    // The margin keeps rounding from deciding where the rows are a whole number.
    if (lineages_[c].rows < fewest_split - 1e-6 || sources.size() + parents.size() - c >= most) {
      add_component(next, mixture_.weights[c], centre_of(mixture_, c, dimension), parents[c].scale);
      sources.push_back(c);
      continue;
    }
    // No cut would reach a distant cluster until the rest had been cut several times over.
    if (const FarPoints distant = expectation.far_points(c); distant.rows > fewest_split - 1e-6) {
      add_component(next, mixture_.weights[c], centre_of(mixture_, c, dimension), parents[c].scale);
      add_component(next, distant.weight, distant.first, parents[c].scale);
      sources.insert(sources.end(), 2, c);
      continue;
    }
    std::vector<double> scores = expectation.lumpiness(c);
    for (double& score : scores) score = std::abs(random_.normal()) * (1.0 + score);
    const auto axis = static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
    Matrix scale = parents[c].scale;
    for (std::size_t j = 0; j < dimension; ++j)
      shift[j] = split_shift * scale(j, axis) / std::sqrt(scale(axis, axis));
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t k = 0; k <= j; ++k) scale(j, k) -= shift[j] * shift[k];
    }
    for (const double side : {1.0, -1.0}) {
      add_component(next, 0.5 * mixture_.weights[c], centre_of(mixture_, c, dimension), scale);
      for (std::size_t j = 0; j < dimension; ++j)
        next.centres[sources.size() * dimension + j] += side * shift[j];
      sources.push_back(c);
    }
  }
  factorise_each(next.factors, dimension, {});
  mixture_ = std::move(next);
  lineages_ = picked(lineages_, sources);
  expectation.inherit(sources);
}

// The M step for Student's law, with the scatter divided by the sum of the discounts, which
// converges faster (Kent, Tyler and Vardi 1994).
void Tree::step(Deconvolution& expectation, std::span<const Shape> parents) {
  const std::size_t dimension = data_->points.dimension;
  expectation.assign(mixture_);
  StudentMixture next = with_room(mixture_.degrees, lineages_.size(), dimension);
  std::vector<std::size_t> kept;
  std::vector<double> least(lineages_.size() * dimension, least_variance);
  std::vector<double> centre(dimension);
  Matrix scale(dimension);
  for (std::size_t c = 0; c < lineages_.size(); ++c) {
    const ComponentSums& sums = expectation.sums(c);
    if (!(sums.squared_weight > 0.0 && sums.products(0, 0) > 1e-280)) continue;
    const double rows = lineages_[c].rows = sums.weight * (sums.weight / sums.squared_weight);
    if (rows < fewest_kept - 1e-6) continue;
    std::ranges::copy(centre_of(mixture_, c, dimension), centre.begin());
    sums.move_to_moments(centre, scale);
    shrink(scale, c, parents[lineages_[c].parent]);
    // A cell adds its own variance. Components half a cell wide sum to a comb with teeth of 1.4%.
    for (std::size_t j = 0; j < sums.squared_extents.size(); ++j) {
      const double half_cell = sums.squared_extents[j] / (4.0 * sums.weight);
      scale(j, j) += half_cell / 3.0;
      least[kept.size() * dimension + j] = std::max(half_cell, least_variance);
    }
    add_component(next, sums.weight, centre, scale);
    kept.push_back(c);
  }
  if (kept.empty()) return;
  factorise_each(next.factors, dimension, least);
  const double total = std::reduce(next.weights.begin(), next.weights.end());
  for (double& weight : next.weights) weight /= total;
  mixture_ = std::move(next);
  if (kept.size() == lineages_.size()) return;
  expectation.inherit(kept);
  lineages_ = picked(lineages_, kept);
}

// To the parent's shape, at the scatter's own size.
void Tree::shrink(Matrix& scale, std::size_t component, const Shape& parent) const {
  const double rows = lineages_[component].rows;
  double trace = 0.0;
  for (std::size_t j = 0; j < scale.size; ++j) {
    double beside = 0.0;
    for (std::size_t k = 0; k < j; ++k) beside += scale(j, k) * parent.precision(j, k);
    trace += 2.0 * beside + scale(j, j) * parent.precision(j, j);
  }
  const auto dimension = static_cast<double>(scale.size);
  const double size = std::max(trace, 0.0) / dimension + prior_size_rows / rows;
  const double prior_rows = 1.0 + prior_rows_per_axis * dimension;
  double pull = prior_rows / (rows + prior_rows);
  if (rows > 2.0 * dimension) {
    // Mauchly's statistic for the parent's shape, at the last step's scale matrix.
    const double log_volume =
        log_determinant(factor_of(mixture_, component, scale.size), scale.size);
    const double evidence =
        (rows - 2.0 * dimension) *
        std::max(dimension * std::log(size) + parent.log_determinant - log_volume, 0.0);
    pull *= std::exp(-evidence / (prior_fading * dimension * (dimension + 1.0) / 2.0));
  }
  for (std::size_t j = 0; j < scale.size; ++j) {
    for (std::size_t k = 0; k <= j; ++k)
      scale(j, k) += pull * (size * parent.scale(j, k) - scale(j, k));
  }
}

}  // namespace lepski::inline mixture
