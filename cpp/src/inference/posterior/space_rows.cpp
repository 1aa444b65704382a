#include "inference/posterior/space_rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/random.hpp"
#include "base/threads.hpp"

namespace lepski::inline inference {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// So many independent draws would give a mean to 6% of the posterior's standard deviation, and add
/// 0.3% to its squared error. Quasi-random points do several times better on a few axes.
constexpr double wanted_draws = 300.0;

/// The law of one axis of some particles.
class SortedAxis {
 public:
  SortedAxis(const Particles& particles, std::size_t axis, std::size_t dimension) {
    for (std::size_t i = 0; i < particles.weights.size(); ++i)
      steps_.push_back({particles.points[i * dimension + axis], particles.weights[i]});
    std::ranges::sort(steps_, {}, &Step::x);
    double total = 0.0;
    for (Step& step : steps_) step.height = total += step.height;
    for (Step& step : steps_) step.height /= total;
  }

  [[nodiscard]] double cdf(double x) const {
    if (std::isnan(x)) return x;
    const auto next = std::ranges::upper_bound(steps_, x, {}, &Step::x);
    return next == steps_.begin() ? 0.0 : next[-1].height;
  }

  [[nodiscard]] double quantile(double probability) const {
    if (!(probability >= 0.0 && probability <= 1.0)) return not_a_number;
    return std::ranges::lower_bound(steps_, probability, {}, &Step::height)->x;
  }

 private:
  struct Step {
    double x, height;
  };
  std::vector<Step> steps_;
};

class SpaceRows : public RowLaws {
 public:
  SpaceRows(const FittedLaw& prior, const Marginals& marginals, const Readings& readings)
      : sampler_(prior, marginals, readings),
        size_(readings.size()),
        dimension_(prior.dimension()) {}

  [[nodiscard]] RowMoments moments() const override {
    const std::size_t d = dimension_;
    RowMoments all{std::vector(size_ * d, not_a_number), std::vector(size_ * d * d, not_a_number),
                   std::vector(size_, -std::numeric_limits<double>::infinity()),
                   std::vector(size_, not_a_number)};
    each_row(wanted_draws, [&](std::size_t row, Particles& particles) {
      all.log_evidence[row] = particles.log_evidence;
      all.effective_draws[row] = particles.effective_draws;
      auto& [points, weights, log_evidence, effective_draws] = particles;
      for (std::size_t j = 0; j < d; ++j) {
        // About one of the points, so that an exact cell stays exact.
        const double first = points[j];
        double shift = 0.0;
        for (std::size_t i = 0; i < weights.size(); ++i)
          shift += weights[i] * (points[i * d + j] -= first);
        for (std::size_t i = 0; i < weights.size(); ++i) points[i * d + j] -= shift;
        all.means[row * d + j] = first + shift;
        for (std::size_t k = 0; k <= j; ++k) {
          double sum = 0.0;
          for (std::size_t i = 0; i < weights.size(); ++i)
            sum += weights[i] * points[i * d + j] * points[i * d + k];
          all.covariances[(row * d + j) * d + k] = all.covariances[(row * d + k) * d + j] = sum;
        }
      }
    });
    return all;
  }

  [[nodiscard]] std::vector<double> cdf(std::span<const double> arguments) const override {
    return answer(arguments, &SortedAxis::cdf);
  }

  [[nodiscard]] std::vector<double> quantiles(std::span<const double> arguments) const override {
    return answer(arguments, &SortedAxis::quantile);
  }

  [[nodiscard]] RowQuadrature quadrature(std::size_t row) const override {
    Particles particles = sampler_(row, wanted_draws);
    return {std::move(particles.points), std::move(particles.weights)};
  }

  /// Sampling importance resampling (Rubin 1988), from several points for each draw.
  [[nodiscard]] std::vector<double> draws(std::size_t count, std::uint64_t seed) const override {
    std::vector<double> results(count * size_ * dimension_, not_a_number);
    const double wanted = std::max(wanted_draws, 4.0 * static_cast<double>(count));
    each_row(wanted, [&](std::size_t row, Particles& particles) {
      std::vector<double>& sums = particles.weights;
      std::partial_sum(sums.begin(), sums.end(), sums.begin());
      Random random(seed, row);
      for (std::size_t k = row * dimension_; k < results.size(); k += size_ * dimension_) {
        const auto chosen = std::ranges::lower_bound(sums, random.uniform() * sums.back());
        const auto start = static_cast<std::size_t>(chosen - sums.begin()) * dimension_;
        std::copy_n(&particles.points[start], dimension_, &results[k]);
      }
    });
    return results;
  }

 private:
  /// Passes over the impossible rows.
  void each_row(double wanted, const auto& visit) const {
    parallel_for(size_, 4, [&](std::size_t begin, std::size_t end, int) {
      for (std::size_t row = begin; row < end; ++row) {
        Particles particles = sampler_(row, wanted);
        if (!particles.weights.empty()) visit(row, particles);
      }
    });
  }

  std::vector<double> answer(std::span<const double> arguments,
                             double (SortedAxis::*query)(double) const) const {
    std::vector<double> results(arguments.size(), not_a_number);
    each_row(wanted_draws, [&](std::size_t row, const Particles& particles) {
      for (std::size_t j = 0; j < dimension_; ++j) {
        const SortedAxis axis(particles, j, dimension_);
        for (std::size_t k = row * dimension_ + j; k < results.size(); k += size_ * dimension_)
          results[k] = (axis.*query)(arguments[k]);
      }
    });
    return results;
  }

  ImportanceSampler sampler_;
  std::size_t size_, dimension_;
};

}  // namespace

std::unique_ptr<RowLaws> space_rows(const FittedLaw& prior, const Marginals& marginals,
                                    const Readings& readings) {
  return std::make_unique<SpaceRows>(prior, marginals, readings);
}

}  // namespace lepski::inline inference
