#include "estimators/automatic/noisy/homogeneity.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "estimators/automatic/noisy/constants.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline automatic {
namespace {

using Complex = std::complex<double>;

constexpr std::size_t most_octaves = 20;

/// One group at one frequency.
struct Reading {
  Complex rows, noise;  ///< Their characteristic functions.
  double noise_error = 0.0, size = 0.0;
};

/// Frequencies an octave apart, and the point that phases are taken about.
struct Ladder {
  double centre = 0.0, lowest = 0.0;
  std::size_t octaves = 0;
};

/// From half a radian over the rows' deviation to a few over the narrowest group's.
Ladder ladder_for(const Sample& sample, std::size_t axis) {
  const Moments all = moments(pooled(sample));
  const double deviation = std::sqrt(all.covariance(axis, axis));
  double narrowest = deviation;
  for (const Group& group : sample.groups) {
    const double own = std::sqrt(moments(group.data).covariance(axis, axis));
    if (own > 1e-9 * deviation) narrowest = std::min(narrowest, own);
  }
  if (!(deviation > 0.0)) return {};
  const std::size_t octaves =
      std::min(most_octaves, static_cast<std::size_t>(5.5 + std::log2(deviation / narrowest)));
  return {all.mean[axis], 0.5 / deviation, octaves};
}

/// sum_i w_i exp(i t x_i) at each frequency, by doubling the angle.
std::vector<Complex> sums_of(const WeightedPoints& data, std::size_t axis, const Ladder& ladder) {
  std::vector<Complex> sums(ladder.octaves);
  for (std::size_t i = 0; i < data.size(); ++i) {
    Complex wave = std::polar(1.0, ladder.lowest * (data.point(i)[axis] - ladder.centre));
    for (Complex& sum : sums) {
      sum += data.weights[i] * wave;
      wave *= wave;
    }
  }
  return sums;
}

/// For each octave, each group's reading.
std::vector<std::vector<Reading>> readings_of(const Sample& sample, std::size_t axis,
                                              const Ladder& ladder) {
  const std::size_t dimension = sample.dimension();
  const std::size_t octaves = ladder.octaves;
  std::vector<double> frequencies(octaves * dimension);
  for (std::size_t k = 0; k < octaves; ++k)
    frequencies[k * dimension + axis] = std::ldexp(ladder.lowest, static_cast<int>(k));

  std::vector<std::vector<Reading>> readings(octaves);
  for (const auto& [data, noise] : sample.groups) {
    const std::vector<Complex> sums = sums_of(data, axis, ladder);
    const std::vector<Complex> transform = noise.transform(frequencies, dimension);
    std::vector<double> variance = noise.transform_variance(frequencies, dimension);
    variance.resize(octaves);
    const double total = total_weight(data);
    const double size = effective_size(data);
    for (std::size_t k = 0; k < octaves; ++k) {
      const double modulus = std::abs(transform[k]);
      double error = std::sqrt(variance[k]) + tuning::transform_allowance;
      if (sample.groups.size() > 1)
        error += tuning::spread_allowance * modulus * std::pow(std::log(modulus + 1e-300), 2);
      readings[k].push_back({sums[k] / total, transform[k], error, size});
    }
  }
  return readings;
}

/// The estimate of F[f] from several groups, each weighted by its precision n |D|^2.
class Pool {
 public:
  void add(const Reading& group) {
    const double power = std::norm(group.noise);
    sum_ += group.size * std::conj(group.noise) * group.rows;
    precision_ += group.size * power;
    fourth_ += group.size * power * power;
    doubt_ += group.size * std::sqrt(power) * group.noise_error;
  }

  /// The estimate is about normal only if it is worth some clean rows.
  [[nodiscard]] bool tells() const { return precision_ > 4.0; }
  [[nodiscard]] Complex value() const { return sum_ / precision_; }

  /// Where |F[f]|^2 is `power`. The term in 1 / n^2 is Bernstein's, for a lone far row.
  [[nodiscard]] double variance(double power) const {
    return (precision_ - std::min(power, 1.0) * fourth_ + 1.0 + doubt_ * doubt_) /
           (precision_ * precision_);
  }

 private:
  Complex sum_;
  double precision_ = 0.0, fourth_ = 0.0, doubt_ = 0.0;
};

bool differ(std::span<const Reading> groups, std::span<const std::size_t> order, double threshold) {
  for (std::size_t cut = 1; cut < order.size(); ++cut) {
    Pool finer, coarser;
    for (std::size_t k = 0; k < order.size(); ++k)
      (k < cut ? finer : coarser).add(groups[order[k]]);
    if (!finer.tells() || !coarser.tells()) continue;
    const double power = std::min(std::norm(finer.value()), std::norm(coarser.value()));
    if (std::norm(finer.value() - coarser.value()) >
        threshold * (finer.variance(power) + coarser.variance(power)))
      return true;
  }
  return false;
}

}  // namespace

bool share_one_law(const Sample& sample) {
  if (sample.groups.size() == 1) return true;
  const std::size_t dimension = sample.dimension();
  // The comparisons grow as the square of the columns, so past three the threshold keeps pace.
  const double threshold = tuning::transform_threshold +
                           4.0 * std::log(std::max(1.0, static_cast<double>(dimension) / 3.0));
  std::vector<std::vector<std::size_t>> orders(dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    orders[j].resize(sample.groups.size());
    std::iota(orders[j].begin(), orders[j].end(), 0);
    std::ranges::stable_sort(
        orders[j], {}, [&](std::size_t g) { return sample.groups[g].noise.width(dimension)[j]; });
  }
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    for (const std::vector<Reading>& groups : readings_of(sample, axis, ladder_for(sample, axis))) {
      if (std::ranges::any_of(orders,
                              [&](const auto& order) { return differ(groups, order, threshold); }))
        return false;
    }
  }
  return true;
}

Comparison compare_with_rows(const WeightedPoints& law, const Sample& sample) {
  const Ladder ladder = ladder_for(sample, 0);
  const std::vector<std::vector<Reading>> readings = readings_of(sample, 0, ladder);
  const std::vector<Complex> fitted = sums_of(law, 0, ladder);
  Comparison comparison;
  for (std::size_t k = 0; k < ladder.octaves; ++k) {
    Pool pool;
    for (const Reading& group : readings[k]) pool.add(group);
    const double limit = 0.5 * tuning::transform_threshold * pool.variance(std::norm(fitted[k]));
    if (!(std::norm(pool.value() - fitted[k]) > limit)) continue;
    comparison.differs = true;
    comparison.too_sharp = comparison.too_sharp || std::abs(pool.value()) > 1.0;
  }
  return comparison;
}

double misfit_of(const Sample& guesses, const Sample& sample) {
  const WeightedPoints rows = pooled(sample);
  double largest = 0.0;
  for (std::size_t axis = 0; axis < sample.dimension(); ++axis) {
    Ladder ladder = ladder_for(sample, axis);
    // Whole octaves could step over the frequency of a pair of peaks.
    for (int half = 0; half < 2; ++half, ladder.lowest *= std::numbers::sqrt2) {
      const std::vector<std::vector<Reading>> readings = readings_of(guesses, axis, ladder);
      std::vector<Complex> gaps = sums_of(rows, axis, ladder);
      for (std::size_t g = 0; g < guesses.groups.size(); ++g) {
        const double weight = total_weight(guesses.groups[g].data);
        for (std::size_t k = 0; k < gaps.size(); ++k)
          gaps[k] -= weight * readings[k][g].rows * readings[k][g].noise;
      }
      for (const Complex& gap : gaps) largest = std::max(largest, std::abs(gap));
    }
  }
  return effective_size(sample) * std::pow(largest / total_weight(sample), 2);
}

bool covariances_differ(const Sample& guesses, const Sample& sample) {
  const std::optional<Matrix> one = cholesky(moments(pooled(guesses)).covariance);
  const std::optional<Matrix> other = cholesky(moments(pooled(sample)).covariance);
  if (!one || !other) return true;
  return std::pow(log_determinant(*one) - log_determinant(*other), 2) * effective_size(sample) >
         2.0;
}

std::optional<CommonValue> common_value(const Sample& sample) {
  const double size = effective_size(sample);
  const double rows_per_weight = size / total_weight(sample);
  double precision = 0.0, mean = 0.0, squares = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    const double variance = noise.covariance(1)(0, 0);
    if (!(variance > 0.0 && std::isfinite(variance)) || noise.alpha < 1.0) return std::nullopt;
    const Moments own = moments(data);
    const double added = rows_per_weight * total_weight(data) / variance;
    const double apart = own.mean[0] - mean;
    squares += added * (own.covariance(0, 0) + apart * apart * precision / (precision + added));
    precision += added;
    mean += apart * (added / precision);
  }
  const double freedom = size - 1.0;
  if (squares > freedom + tuning::homogeneity_score * std::sqrt(2.0 * freedom)) return std::nullopt;
  for (const std::vector<Reading>& groups : readings_of(sample, 0, ladder_for(sample, 0))) {
    Pool pool;
    for (const Reading& group : groups) pool.add(group);
    // The transform of one value has modulus 1.
    if (pool.tells() && 1.0 - std::abs(pool.value()) >
                            std::sqrt(0.5 * tuning::transform_threshold * pool.variance(1.0)))
      return std::nullopt;
  }
  return CommonValue{mean, 1.0 / std::sqrt(precision)};
}

}  // namespace lepski::inline automatic
