#include "field/direct/summation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/threads.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline field {
namespace {

// Sorting the rows costs about as much as this many queries.
constexpr std::size_t queries_worth_sorting = 64;
// A group with a smaller factor adds nothing, and its kernel might overflow.
constexpr double least_factor = 1e-9;

}  // namespace

DirectSum sum_over(Sample sample, Kernel kernel, std::vector<double> bandwidth) {
  DirectSum sum;
  sum.total_weight = total_weight(sample);
  sum.sample = std::move(sample);
  sum.kernel = std::move(kernel);
  sum.bandwidth = std::move(bandwidth);
  return sum;
}

std::vector<double> rotated(std::span<const double> points, const Matrix& rotation) {
  std::vector<double> turned(points.begin(), points.end());
  const std::size_t dimension = rotation.size;
  for (std::size_t start = 0; dimension > 0 && start < points.size(); start += dimension) {
    for (std::size_t j = 0; j < dimension; ++j) {
      const double* row = rotation.values.data() + j * dimension;
      turned[start + j] = std::inner_product(row, row + dimension, points.data() + start, 0.0);
    }
  }
  return turned;
}

Summation::Summation(const DirectSum& sum, std::size_t queries, std::size_t folds)
    : dimension_(sum.sample.dimension()),
      folds_(folds),
      total_weight_(sum.total_weight),
      rotation_(sum.rotation),
      order_(sum.order),
      bounds_(sum.bounds) {
  order_.resize(dimension_);
  const Matrix frame = rotation_.size > 0 ? rotation_ : Matrix(dimension_, 1.0);
  std::vector<double> scales;
  if (queries >= queries_worth_sorting) {
    scales = sum.bandwidth;
    scales.resize(dimension_, 1.0);
  }
  const double size = effective_size(sum.sample) * total_weight_ / total_weight(sum.sample);
  tuning::KernelPrecision precision;
  if (total_weight_ > (1 + 1e-9) * total_weight(sum.sample)) precision = tuning::isolated_precision;
  if (folds > 1) precision = tuning::selection_precision;
  Sample centred = with_centred_noise(sum.sample);
  for (Group& group : centred.groups) {
    WeightedPoints& data = group.data;
    if (rotation_.size > 0) data.points = rotated(data.points, rotation_);
    Part part{RowKernels(sum.kernel, group.noise, frame, order_, size, precision), {}, {}};
    part.all_noisy = !group.noise.none() && group.noise.alpha == 1;
    part.weight = total_weight(data);
    part.typical_weight =
        std::reduce(data.squared_weights.begin(), data.squared_weights.end()) / part.weight;
    for (std::size_t fold = 0; fold < folds; ++fold) {
      const WeightedPoints dealt = every_nth(data, folds, (fold + rows_) % folds);
      part.folds.emplace_back(dealt, scales);
      part.fold_weights.push_back(total_weight(dealt));
    }
    rows_ += data.size();
    parts_.push_back(std::move(part));
  }
}

Summation::Smoother Summation::smoother(std::span<const double> bandwidth,
                                        std::span<const double> eta) {
  std::vector<double> log_gains(parts_.size());
  for (std::size_t g = 0; parts_.size() > 1 && g < parts_.size(); ++g) {
    log_gains[g] = parts_[g].kernels.log_variance_gain(bandwidth);
  }
  const double least = std::ranges::min(log_gains);
  Smoother made{{}, {}, std::vector<double>(dimension_)};
  double weight = 0.0;
  double kept = 0.0;
  for (std::size_t g = 0; g < parts_.size(); ++g) {
    const double factor = std::exp(least - log_gains[g]);
    made.factors.push_back(factor < least_factor ? 0.0 : factor);
    weight += parts_[g].weight;
    kept += parts_[g].weight * made.factors[g];
  }
  made.kernels.resize(parts_.size());
  for (std::size_t g = 0; g < parts_.size(); ++g) {
    if (made.factors[g] == 0) continue;
    made.factors[g] *= weight / kept / total_weight_;
    const RowKernel& kernel = made.kernels[g] = parts_[g].kernels.make(bandwidth, eta);
    made.largest_step =
        std::max(made.largest_step, made.factors[g] * parts_[g].typical_weight * kernel.peak);
    for (std::size_t j = 0; j < dimension_; ++j) {
      made.reach[j] = std::max({made.reach[j], -kernel.lower[j], kernel.upper[j]});
    }
  }
  return made;
}

double Summation::log_variance_gain(std::span<const double> bandwidth) const {
  double least = std::numeric_limits<double>::infinity();
  for (const Part& part : parts_) {
    least = std::min(least, part.all_noisy ? part.kernels.log_variance_gain(bandwidth) : 0.0);
  }
  return least;
}

bool Summation::outside(std::span<const double> point) const {
  for (std::size_t j = 0; j < point.size(); ++j) {
    if (std::isinf(point[j])) return true;
    if (bounds_.empty() || bounds_[j].periodic) continue;
    if (point[j] < bounds_[j].lower || point[j] > bounds_[j].upper) return true;
  }
  return false;
}

Summation::Sums Summation::at(const Smoother& smoother, std::span<const double> points) const {
  const std::size_t count = points.size() / dimension_;
  Sums sums{std::vector<double>(count * folds_), std::vector<double>(count * folds_)};
  const std::vector<double> turned = rotated(points, rotation_);
  const bool folded = !bounds_.empty() && rotation_.size == 0;
  const std::size_t grain = std::clamp<std::size_t>(200000 / (rows_ * dimension_), 1, 1024);
  parallel_for(count, grain, [&](std::size_t begin, std::size_t end, int) {
    Images images(dimension_, {Image{}});
    for (std::size_t q = begin; q < end; ++q) {
      const std::span<const double> point = points.subspan(q * dimension_, dimension_);
      if (std::ranges::any_of(point, [](double x) { return std::isnan(x); })) {
        sums.values[q] = std::numeric_limits<double>::quiet_NaN();
        continue;
      }
      if (outside(point)) continue;
      for (std::size_t j = 0; j < dimension_; ++j) {
        images[j].front().position = turned[q * dimension_ + j];
        if (folded) find_images(point[j], bounds_[j], smoother.reach[j], order_[j], images[j]);
      }
      for (std::size_t g = 0; g < parts_.size(); ++g) {
        const double factor = smoother.factors[g];
        for (std::size_t fold = 0; factor > 0 && fold < folds_; ++fold) {
          const PointSum sum = sum_at(parts_[g].folds[fold], smoother.kernels[g], images);
          sums.values[fold * count + q] += factor * sum.value;
          sums.variances[fold * count + q] += factor * factor * sum.square;
        }
      }
    }
  });
  return sums;
}

std::vector<double> Summation::fold_shares(const Smoother& smoother) const {
  std::vector<double> shares(folds_);
  for (std::size_t g = 0; g < parts_.size(); ++g) {
    for (std::size_t fold = 0; fold < folds_; ++fold) {
      shares[fold] += smoother.factors[g] * parts_[g].fold_weights[fold];
    }
  }
  return shares;
}

}  // namespace lepski::inline field
