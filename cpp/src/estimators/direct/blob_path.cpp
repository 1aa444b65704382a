#include "estimators/direct/blob_path.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>
#include <utility>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/threads.hpp"
#include "estimators/direct/bounded_blobs.hpp"
#include "estimators/direct/constants.hpp"
#include "field/kernel_sum.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline direct {
namespace {

constexpr std::size_t folds = 8;

/// Whether kernels may tilt along an axis. They can be reflected or wrapped only where they do not.
bool tilts(PathPoint point, std::span<const Bounds> bounds, std::size_t axis) {
  return !point.aligned && (bounds.empty() || is_open(bounds[axis]));
}

Matrix inverse_of(const Matrix& matrix) {
  const Matrix factor = factor_of(matrix);
  Matrix inverse(matrix.size, 1.0);
  for (std::size_t j = 0; j < matrix.size; ++j) {
    solve_cholesky(factor, std::span(inverse.values).subspan(j * matrix.size, matrix.size));
  }
  return inverse;
}

// The covariance of a kernel of width 1. To fit inside a tilted component, a kernel that may not
// tilt along an axis can have only the variance that is left there when the others are held fixed.
Matrix kernel_shape(const Matrix& covariance, PathPoint point, std::span<const Bounds> bounds) {
  if (!point.aligned && bounds.empty()) return covariance;
  Matrix precision = inverse_of(covariance);
  for (std::size_t i = 0; i < precision.size; ++i) {
    for (std::size_t j = 0; j < precision.size; ++j) {
      if (i != j && !(tilts(point, bounds, i) && tilts(point, bounds, j))) precision(i, j) = 0.0;
    }
  }
  return inverse_of(precision);
}

struct Fold {
  Members training;
  NormalComponent component;
  WeightedPoints test;
};

// The component is fitted again without the test rows, or it would be scored on its own data.
Fold make_fold(const Members& members, const NormalComponent& whole, std::size_t fold,
               std::size_t count) {
  std::vector<std::size_t> training;
  std::vector<std::size_t> test;
  Fold made;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t i = k * members.data.size() / count;
    (k % folds == fold ? test : training).push_back(i);
    if (k % folds != fold) made.training.remoteness.push_back(members.remoteness[i]);
  }
  made.training.data = points_at(members.data, training);
  made.training.uncertainty = members.uncertainty;
  made.test = points_at(members.data, test);
  auto [mean, covariance] = moments(made.training.data);
  for (std::size_t e = 0; e < covariance.values.size(); ++e) {
    covariance.values[e] += whole.covariance.values[e] / static_cast<double>(training.size());
  }
  made.component = {1.0, std::move(mean), std::move(covariance)};
  return made;
}

std::vector<double> log_scores(std::span<const Fold> splits, PathPoint point,
                               std::span<const Bounds> bounds, double rows) {
  // Reflection stands in for wrapping, which is far slower to evaluate.
  std::vector<Bounds> mirrors(bounds.begin(), bounds.end());
  for (Bounds& axis : mirrors) axis.periodic = false;
  std::vector<double> scores;
  for (const Fold& fold : splits) {
    Field field{fold.test.dimension,
                {},
                {kernels_on_path(fold.training, fold.component, point, bounds, rows)},
                {}};
    field = within_bounds(std::move(field), mirrors);
    const KernelSum sum(field.kernels.front(), {});
    const std::size_t start = scores.size();
    scores.resize(start + fold.test.size());
    parallel_for(fold.test.size(), 64, [&](std::size_t begin, std::size_t end, int) {
      const std::span<double> own = std::span(scores).subspan(start + begin, end - begin);
      sum.add_values({fold.test.point(begin).data(), own.size() * field.dimension}, own);
      for (std::size_t i = 0; i < own.size(); ++i) {
        own[i] = own[i] > 1e-280 ? std::log(own[i]) : sum.log_value(fold.test.point(begin + i));
      }
    });
  }
  return scores;
}

// By how much the mean score of `rival` exceeds that of `own`, less the allowance for chance.
double excess(std::span<const double> own, std::span<const double> rival,
              std::span<const double> shares) {
  double mean = 0.0;
  for (std::size_t i = 0; i < shares.size(); ++i) mean += shares[i] * (rival[i] - own[i]);
  double variance = 0.0;
  for (std::size_t i = 0; i < shares.size(); ++i)
    variance += std::pow(shares[i] * (rival[i] - own[i] - mean), 2);
  return mean - tuning::score_errors * std::sqrt(variance);
}

std::vector<PathPoint> variants_at(double width, std::span<const Bounds> bounds) {
  if (!bounds.empty()) {
    std::vector<PathPoint> variants{{width, 0.0, true, true},
                                    {width, tuning::mild_kernel_tails, true, true},
                                    {width, 0.0, false, true}};
    // Kernels that wrap are evaluated one axis at a time.
    if (std::ranges::count_if(bounds, is_open) > 1 &&
        std::ranges::none_of(bounds, &Bounds::periodic)) {
      variants.insert(variants.end(), {{width, 0.0}, {width, tuning::mild_kernel_tails}});
    }
    return variants;
  }
  return {{width, 0.0},
          {width, tuning::mild_kernel_tails},
          {width, tuning::heavy_kernel_tails},
          {width, 0.0, true, true}};
}

std::vector<double> deviations(const NormalComponent& component, PathPoint point,
                               std::span<const Bounds> bounds) {
  const Matrix shape = kernel_shape(component.covariance, point, bounds);
  std::vector<double> widths(shape.size);
  for (std::size_t j = 0; j < shape.size; ++j) widths[j] = point.width * std::sqrt(shape(j, j));
  return widths;
}

}  // namespace

bool is_component(PathPoint point, std::span<const Bounds> bounds) {
  return point.width == 1 && !point.aligned && bounds.empty();
}

NormalKernels kernels_on_path(const Members& members, const NormalComponent& component,
                              PathPoint point, std::span<const Bounds> bounds, double rows) {
  const WeightedPoints& data = members.data;
  const std::size_t dimension = data.dimension;
  Matrix covariance = kernel_shape(component.covariance, point, bounds);
  std::vector<double> pull(dimension, 1.0);
  for (std::size_t j = 0; j < dimension; ++j) {
    if (!point.shrunk || (!bounds.empty() && bounds[j].periodic)) continue;
    const double taken = point.width * point.width * covariance(j, j) / component.covariance(j, j);
    pull[j] = std::sqrt(std::max(0.0, 1 - taken));
  }
  for (std::size_t i = 0; i < dimension; ++i) {
    for (std::size_t j = 0; j < dimension; ++j) {
      covariance(i, j) *= point.width * point.width;
      if (bounds.empty() || i == j || (tilts(point, bounds, i) && tilts(point, bounds, j)))
        covariance(i, j) += pull[i] * pull[j] * members.uncertainty(i, j);
    }
  }

  const double weight = total_weight(data);
  NormalKernels kernels{factor_of(std::move(covariance)),
                        component.mean,
                        {weight * tuning::unseen_rows / std::max(rows, 4.0)},
                        {tuning::unseen_scale / point.width}};
  if (is_component(point, bounds) && point.tails == 0) {
    kernels.centres.insert(kernels.centres.end(), component.mean.begin(), component.mean.end());
    kernels.weights.push_back(weight);
    kernels.scales.push_back(1.0);
    return kernels;
  }
  kernels.centres.reserve(data.points.size() + dimension);
  for (std::size_t i = 0; i < data.size(); ++i) {
    for (std::size_t j = 0; j < dimension; ++j) {
      kernels.centres.push_back(component.mean[j] +
                                pull[j] * (data.point(i)[j] - component.mean[j]));
    }
    kernels.weights.push_back(data.weights[i]);
    kernels.scales.push_back(std::sqrt(1 + point.tails * (members.remoteness[i] - 1)));
  }
  return kernels;
}

PathChoice choose_on_path(const Members& members, const NormalComponent& component,
                          std::span<const Bounds> bounds, double rows) {
  const std::size_t dimension = members.data.dimension;
  const std::size_t count = std::min(members.data.size(), tuning::gaussian_rows);
  std::vector<Fold> splits;
  std::vector<double> shares;
  const bool enough = count >= std::max(folds, 2 * dimension);
  while (enough && splits.size() < folds && shares.size() < tuning::scored_rows) {
    const WeightedPoints& test =
        splits.emplace_back(make_fold(members, component, splits.size(), count)).test;
    shares.insert(shares.end(), test.weights.begin(), test.weights.end());
  }
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;

  std::vector<PathPoint> points;
  std::vector<std::vector<double>> scores;
  std::vector<double> table;
  double best = -std::numeric_limits<double>::infinity();
  double width = 1.0;
  // The path is followed until two steps in a row bring nothing.
  for (int idle = 0; idle < 2 && width > tuning::least_kernel_width; ++idle) {
    for (const PathPoint point : variants_at(width, bounds)) {
      points.push_back(point);
      scores.push_back(log_scores(splits, point, bounds, rows));
      const double mean =
          std::inner_product(shares.begin(), shares.end(), scores.back().begin(), 0.0);
      if (mean > best) idle = -1;
      best = std::max(best, mean);
      std::ranges::copy(deviations(component, point, bounds), std::back_inserter(table));
    }
    width /= tuning::kernel_width_ratio;
  }

  Selection selection = select_pairwise(
      [&](std::size_t h, std::size_t eta) { return excess(scores[h], scores[eta], shares); },
      std::vector<double>(points.size()), std::move(table));
  PathPoint chosen = points[selection.chosen];
  if (chosen.width < 1) {
    const double used = static_cast<double>(count) / static_cast<double>(members.data.size());
    chosen.width *= std::pow(used, 1 / (static_cast<double>(dimension) + 4));
  }
  return {chosen, deviations(component, chosen, bounds), std::move(selection)};
}

}  // namespace lepski::inline direct
