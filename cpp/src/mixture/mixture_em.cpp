#include "mixture/mixture_em.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/products.hpp"

namespace lepski::inline mixture {
namespace {

WeightedPoints points_of(const MixtureData& data) {
  WeightedPoints points;
  points.dimension = data.dimension;
  points.points = data.points;
  points.weights = points.squared_weights = data.rows;
  return points;
}

StudentSum sum_of(const NormalMixture& mixture) {
  StudentMixture limit{std::numeric_limits<double>::infinity(), {}, {}, {}};
  for (const NormalComponent& component : mixture) {
    const Matrix factor = factor_of(component);
    limit.weights.push_back(component.weight);
    limit.centres.insert(limit.centres.end(), component.mean.begin(), component.mean.end());
    limit.factors.insert(limit.factors.end(), factor.values.begin(), factor.values.end());
  }
  return {limit, mixture.front().mean.size()};
}

/// Raises the covariance, only in the directions that need it, to at least diag(least).
void widen(Matrix& covariance, std::span<const double> least) {
  Matrix excess = covariance;
  for (std::size_t j = 0; j < least.size(); ++j) {
    for (std::size_t k = 0; k < least.size(); ++k) excess(j, k) /= std::sqrt(least[j] * least[k]);
    excess(j, j) -= 1.0;
  }
  if (cholesky(excess)) return;
  const auto [values, vectors] = symmetric_eigensystem(excess);
  for (std::size_t e = 0; e < values.size(); ++e) {
    for (std::size_t j = 0; j < least.size(); ++j) {
      for (std::size_t k = 0; k < least.size(); ++k) {
        covariance(j, k) -= std::min(values[e], 0.0) * vectors(e, j) * vectors(e, k) *
                            std::sqrt(least[j] * least[k]);
      }
    }
  }
}

std::vector<double> flattened(const NormalMixture& mixture) {
  std::vector<double> flat;
  for (const NormalComponent& component : mixture) {
    flat.push_back(std::log(component.weight));
    flat.insert(flat.end(), component.mean.begin(), component.mean.end());
    flat.insert(flat.end(), component.covariance.values.begin(), component.covariance.values.end());
  }
  return flat;
}

}  // namespace

MixtureEm::MixtureEm(MixtureData data, const MixtureSettings& settings)
    : data_(std::move(data)),
      settings_(settings),
      expectation_(points_of(data_)),
      log_density_(data_.rows.size()) {}

std::vector<double> MixtureEm::rows_of(std::size_t component) const {
  std::vector<double> rows = expectation_.shares_of(component);
  rows.resize(data_.rows.size());
  std::ranges::transform(rows, data_.rows, rows.begin(), std::multiplies{});
  return rows;
}

NormalComponent MixtureEm::updated(const ComponentSums& sums, std::vector<double> centre,
                                   std::size_t components) const {
  const std::size_t dimension = data_.dimension;
  const double rows = sums.weight + 1e-9;
  NormalComponent component{
      .weight = rows + 0.5, .mean = std::move(centre), .covariance = Matrix(dimension)};
  if (sums.weight > 1e-9) sums.move_to_moments(component.mean, component.covariance);
  // Components that tile the data have about this variance.
  const double usual =
      std::pow(static_cast<double>(components), -2.0 / static_cast<double>(dimension)) *
      (components == 1 ? 1.0 : 0.3);
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      const double scatter = rows * component.covariance(j, k);
      component.covariance(j, k) = component.covariance(k, j) =
          (scatter + (j == k ? settings_.prior_rows * usual : 0.0)) / (rows + settings_.prior_rows);
    }
  }
  widen(component.covariance, data_.least_variance);
  return component;
}

std::pair<NormalMixture, double> MixtureEm::step(const NormalMixture& mixture) {
  const StudentSum sum = sum_of(mixture);
  expectation_.inherit(std::vector<std::size_t>(mixture.size()));
  expectation_.assign(sum);
  expectation_.log_densities(sum, log_density_);
  const double likelihood = data_.expect_rows ? data_.expect_rows(log_density_, data_.rows)
                                              : dot(data_.rows, log_density_);
  if (data_.expect_rows) expectation_.set_weights(data_.rows);

  NormalMixture next;
  double total = 0.0;
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    const std::vector<double>& centre = mixture[k].mean;
    total +=
        next.emplace_back(updated(expectation_.sums(k, centre), centre, mixture.size())).weight;
  }
  for (NormalComponent& component : next) component.weight /= total;
  return {std::move(next), likelihood};
}

// Squared extrapolation (Varadhan and Roland): two EM steps show the path's bend, and a third
// steadies the leap along it.
double MixtureEm::converge(NormalMixture& mixture, double to_beat) {
  constexpr int most_cycles = 15;
  double longest = 4.0;
  auto [once, likelihood] = step(mixture);
  double progress = 0.0;
  for (int cycle = 0; cycle < most_cycles; ++cycle) {
    auto [twice, after_once] = step(once);
    const std::vector<double> first = flattened(mixture);
    const std::vector<double> second = flattened(once);
    const std::vector<double> third = flattened(twice);
    double speed = 0.0;
    double bend = 1e-300;
    for (std::size_t p = 0; p < first.size(); ++p) {
      speed += std::pow(second[p] - first[p], 2);
      bend += std::pow(third[p] - 2.0 * second[p] + first[p], 2);
    }
    const double reach = std::clamp(std::sqrt(speed / bend), 1.0, longest);
    NormalMixture leap = twice;
    std::size_t place = 0;
    const auto next_value = [&] {
      const std::size_t p = place++;
      return first[p] + 2.0 * reach * (second[p] - first[p]) +
             reach * reach * (third[p] - 2.0 * second[p] + first[p]);
    };
    double total = 0.0;
    for (NormalComponent& component : leap) {
      total += component.weight = std::exp(std::clamp(next_value(), -30.0, 3.0));
      std::ranges::generate(component.mean, next_value);
      std::ranges::generate(component.covariance.values, next_value);
      widen(component.covariance, data_.least_variance);
    }
    for (NormalComponent& component : leap) component.weight /= total;

    auto [steadied, after_leap] = step(leap);
    if (after_leap > after_once) {
      mixture = std::move(leap);
      if (reach == longest) longest *= 3.0;
    } else {
      mixture = std::move(twice);
      std::tie(steadied, after_leap) = step(mixture);
      longest = std::max(2.0, reach / 3.0);
    }
    once = std::move(steadied);
    const double gain = after_leap - std::exchange(likelihood, after_leap);
    // The first cycle mostly undoes the split's own crudeness.
    if (cycle > 0) progress += gain;
    if (cycle >= (mixture.size() == 1 ? 0 : 2) &&
        gain < settings_.tolerance + 4.0 * settings_.progress_tolerance * progress)
      break;
    if (cycle >= 3 && likelihood + 6.0 * gain < to_beat) break;
  }
  return likelihood;
}

}  // namespace lepski::inline mixture
