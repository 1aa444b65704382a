#include "estimators/direct/mixture_start.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/median.hpp"
#include "estimators/direct/constants.hpp"
#include "estimators/direct/members.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline direct {
namespace {

struct Frame {
  std::vector<double> centre;
  Matrix factor;

  /// Overwrites `point` with its whitened coordinates, and returns their squared length.
  double whiten(std::span<double> point) const {
    std::ranges::transform(point, centre, point.begin(), std::minus());
    solve_lower(factor, point);
    return std::inner_product(point.begin(), point.end(), point.begin(), 0.0);
  }
};

// The centre and scatter of Student's law with 4 degrees of freedom, which outliers cannot inflate.
Frame robust_frame(const WeightedPoints& data) {
  const auto dimension = static_cast<double>(data.dimension);
  Frame frame{median_point(data.points, data.dimension), Matrix(data.dimension, 1.0)};
  WeightedPoints weighted = data;
  std::vector<double> point;
  for (int step = 0; step < 8; ++step) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      point.assign(data.point(i).begin(), data.point(i).end());
      weighted.weights[i] = data.weights[i] * (4 + dimension) / (4 + frame.whiten(point));
    }
    Moments found = moments(weighted);
    frame = {std::move(found.mean), factor_of(found.covariance)};
  }
  return frame;
}

NormalComponent unwhitened(const NormalComponent& component, const Frame& frame) {
  const std::size_t dimension = frame.centre.size();
  NormalComponent result{component.weight, frame.centre, Matrix(dimension)};
  Matrix half(dimension);
  for (std::size_t i = 0; i < dimension; ++i) {
    for (std::size_t k = 0; k <= i; ++k) {
      result.mean[i] += frame.factor(i, k) * component.mean[k];
      for (std::size_t j = 0; j < dimension; ++j)
        half(i, j) += frame.factor(i, k) * component.covariance(k, j);
    }
  }
  for (std::size_t i = 0; i < dimension; ++i) {
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t k = 0; k <= j; ++k)
        result.covariance(i, j) += half(i, k) * frame.factor(j, k);
    }
  }
  return result;
}

NormalMixture observed_mixture(const Sample& sample) {
  const std::size_t dimension = sample.dimension();
  const Frame frame = robust_frame(pooled(thinned(sample, tuning::gaussian_rows)));
  WeightedPoints data = pooled(sample);
  const double rows_per_weight = effective_size(sample) / total_weight(sample);
  for (std::size_t i = 0; i < data.size(); ++i) {
    const std::span<double> point = std::span(data.points).subspan(i * dimension, dimension);
    const double excess = std::sqrt(frame.whiten(point)) / tuning::farthest_row;
    for (double& x : point) x /= std::max(excess, 1.0);
    data.weights[i] *= rows_per_weight;
  }
  MixtureData problem;
  problem.dimension = dimension;
  problem.points = std::move(data.points);
  problem.rows = std::move(data.weights);
  problem.least_variance.assign(dimension, tuning::least_component_variance);
  NormalMixture mixture = averaged_mixture(std::move(problem), tuning::start_mixture);
  for (NormalComponent& component : mixture) component = unwhitened(component, frame);
  return mixture;
}

// One step of Bovy, Hogg and Roweis's extreme deconvolution. A row's worth of the old covariance
// keeps each component from collapsing where the noise leaves it undetermined.
NormalMixture deconvolution_step(const Sample& sample, const NormalMixture& mixture) {
  const double total = total_weight(sample);
  const double one_row = total / effective_size(sample);
  const std::vector<std::vector<Members>> all = share_rows(sample, mixture, 0.02);
  NormalMixture next;
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    if (all[k].empty()) continue;
    const WeightedPoints data = merged(all[k]).data;
    const double weight = total_weight(data);
    auto [mean, covariance] = moments(data);
    for (std::size_t e = 0; e < covariance.values.size(); ++e) {
      covariance.values[e] =
          weight * covariance.values[e] + one_row * mixture[k].covariance.values[e];
    }
    for (const Members& members : all[k]) {
      const double own = total_weight(members.data);
      for (std::size_t e = 0; e < covariance.values.size(); ++e) {
        covariance.values[e] += own * members.uncertainty.values[e];
      }
    }
    for (double& entry : covariance.values) entry /= weight + one_row;
    next.push_back({weight / total, std::move(mean), std::move(covariance)});
  }
  return next.empty() ? mixture : next;
}

}  // namespace

NormalMixture mixture_start(const Sample& sample) {
  const std::size_t dimension = sample.dimension();
  const std::size_t parameters = (dimension + 1) * (dimension + 2) / 2;
  NormalMixture mixture = observed_mixture(thinned(sample, tuning::mixture_entries / parameters));
  if (!has_noise(sample)) return mixture;
  const Sample few = thinned(sample, tuning::deconvolution_entries / parameters);
  for (int step = 0; step < tuning::deconvolution_steps; ++step)
    mixture = deconvolution_step(few, mixture);
  return mixture;
}

}  // namespace lepski::inline direct
