#include "inference/posterior/guide.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/linear_algebra.hpp"
#include "base/median.hpp"
#include "base/simd.hpp"
#include "mixture/normal_mixture.hpp"

namespace lepski::inline inference {
namespace {

// These constants bear on how many draws a row needs, and not on what the draws converge to.
constexpr std::size_t fitted_draws = 4096;
constexpr MixtureSettings settings{
    .parameter_cost = 1.5, .prior_rows = 1.0, .tolerance = 10.0, .most_components = 16};

/// In mean absolute deviations: draws further out are moved in, and no component is narrower.
constexpr double farthest = 20.0;
constexpr double narrowest = 1e-3;

/// A proposal should err on the wide side. So the components' shares are raised to a power below
/// 1, and their variances are multiplied by 1 + widening / (the number of free axes).
constexpr double share_power = 0.75;
constexpr double widening = 0.6;
constexpr double least_share = 2e-3;

/// The inverse of L L^T.
Matrix inverse(const Matrix& lower) {
  Matrix result(lower.size, 1.0);
  for (std::size_t j = 0; j < lower.size; ++j)
    solve_cholesky(lower, std::span(result.values).subspan(j * lower.size, lower.size));
  return result;
}

}  // namespace

void GuidedProposal::draw(double place, std::span<double> values) const {
  auto chosen = components.begin();
  while ((place -= chosen->share) > 0.0 && chosen + 1 != components.end()) ++chosen;
  for (std::size_t j = values.size(); j-- > 0;) {
    for (std::size_t k = j + 1; k < values.size(); ++k) values[j] -= chosen->root(k, j) * values[k];
    values[j] /= chosen->root(j, j);
  }
  for (std::size_t j = 0; j < values.size(); ++j) values[j] += chosen->mean[j];
}

double GuidedProposal::log_value(std::span<const double> point) const {
  const double top = components.front().log_peak;
  double sum = 0.0;
  for (const auto& [share, log_peak, mean, root] : components) {
    double square = 0.0;
    for (std::size_t j = 0; j < point.size(); ++j) {
      double entry = 0.0;
      for (std::size_t k = j; k < point.size(); ++k) entry += root(k, j) * (point[k] - mean[k]);
      square += entry * entry;
    }
    sum += simd_exp(log_peak - top - 0.5 * square);
  }
  return top + simd_log(sum);
}

Guide::Guide(const FittedLaw& law) {
  const std::size_t dimension = law.dimension();
  MixtureData data;
  data.dimension = dimension;
  data.points = law.draw(fitted_draws, 0, false);
  data.rows.assign(fitted_draws, 1.0);
  data.least_variance.assign(dimension, narrowest * narrowest);
  const std::vector<double> centre = median_point(data.points, dimension);
  std::vector<double> scales(dimension);
  for (std::size_t k = 0; k < data.points.size(); ++k)
    scales[k % dimension] += std::abs(data.points[k] -= centre[k % dimension]) / fitted_draws;
  std::ranges::replace(scales, 0.0, 1.0);
  for (std::size_t k = 0; k < data.points.size(); ++k)
    data.points[k] = std::clamp(data.points[k] / scales[k % dimension], -farthest, farthest);
  for (const NormalComponent& found : averaged_mixture(std::move(data), settings)) {
    const Matrix factor = factor_of(found);
    Component& component = components_.emplace_back(
        Component{std::log(found.weight) - 0.5 * log_determinant(factor), centre, inverse(factor)});
    for (std::size_t j = 0; j < dimension; ++j) {
      component.mean[j] += scales[j] * found.mean[j];
      for (std::size_t k = 0; k < dimension; ++k)
        component.precision(j, k) /= scales[j] * scales[k];
    }
  }
}

// In terms of precisions, which lose no digits however small or large the noise is. The unknown is
// the step from the row, or on an unobserved axis from the component's mean.
GuidedProposal Guide::proposal(const RowLikelihood& row) const {
  const std::size_t dimension = row.centres.size();
  const std::size_t size = row.free.size();
  const Matrix noise = inverse(row.factor);
  const double shrinking = 1.0 / std::sqrt(1.0 + widening / static_cast<double>(size));
  std::vector<GuidedProposal::Component> found;
  std::vector<double> offset(dimension);
  std::vector<double> pull(dimension);
  for (const auto& [log_peak, mean, precision] : components_) {
    for (std::size_t j = 0; j < dimension; ++j)
      offset[j] = std::isnan(row.centres[j]) ? 0.0 : row.centres[j] - mean[j];
    double square = 0.0;
    for (std::size_t j = 0; j < dimension; ++j) {
      pull[j] = 0.0;
      for (std::size_t k = 0; k < dimension; ++k) pull[j] -= precision(j, k) * offset[k];
      square -= pull[j] * offset[j];
    }
    Matrix both(size);
    std::vector<double> step(size);
    for (std::size_t j = 0; j < size; ++j) {
      step[j] = pull[row.free[j]];
      for (std::size_t k = 0; k <= j; ++k)
        both(j, k) = precision(row.free[j], row.free[k]) + (j < noise.size ? noise(j, k) : 0.0);
    }
    std::optional<Matrix> root = cholesky(both);
    if (!root) continue;
    solve_cholesky(*root, step);
    for (std::size_t j = 0; j < size; ++j) {
      square -= step[j] * pull[row.free[j]];
      step[j] += mean[row.free[j]] + offset[row.free[j]];
    }
    const double log_share = share_power * (log_peak - 0.5 * (log_determinant(*root) + square));
    if (std::isfinite(log_share))
      found.push_back({log_share, 0.0, std::move(step), std::move(*root)});
  }
  if (found.empty()) return {};
  std::ranges::sort(found, std::greater(), &GuidedProposal::Component::share);
  const double top = found.front().share;
  double total = 0.0;
  std::erase_if(found, [&](const auto& each) { return each.share < top + std::log(least_share); });
  for (auto& component : found) total += component.share = std::exp(component.share - top);
  for (auto& [share, log_peak, mean, root] : found) {
    for (double& entry : root.values) entry *= shrinking;
    log_peak = std::log(share /= total) + 0.5 * log_determinant(root) -
               0.5 * static_cast<double>(size) * std::log(2.0 * std::numbers::pi);
  }
  return {std::move(found)};
}

}  // namespace lepski::inline inference
