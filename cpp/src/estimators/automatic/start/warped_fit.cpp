#include "estimators/automatic/start/warped_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/products.hpp"
#include "base/separable.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"
#include "estimators/automatic/constants.hpp"

namespace lepski::inline automatic {
namespace {

LEPSKI_CLONES void take_logs(std::span<const double> values, double* logs) {
#pragma omp simd
  for (std::size_t i = 0; i < values.size(); ++i) logs[i] = simd_log(values[i]);
}

/// A mixture with its density at the points, and the rows that it expects there.
struct State {
  WarpedMixture mixture;
  std::vector<double> density, rows;
  double objective = -std::numeric_limits<double>::infinity();
};

class Objective {
 public:
  Objective(const MixtureData& data, const MixtureSettings& settings, std::size_t clusters)
      : data_(&data),
        count_(data.points.size() / data.dimension),
        each_(WarpedComponent::parameter_count(data.dimension)),
        precision_(each_),
        centre_(each_) {
    const std::size_t dimension = data.dimension;
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t i = 0; i < count_; ++i)
        columns_[j].push_back(data.points[i * dimension + j]);
      precision_[each_ - 2 * dimension + j] = std::pow(tuning::cluster_skew_prior, -2);
      precision_[each_ - dimension + j] = 1.0;
      centre_[each_ - dimension + j] = std::log(tuning::usual_cluster_tail);
    }
    for (std::size_t p = WarpedComponent::first_shape(dimension); p < each_ - 2 * dimension; ++p) {
      precision_[p] = std::pow(tuning::bend_prior, -2);
    }
    // As in EM, a few rows' worth of a round shape keeps a small cluster from collapsing.
    std::fill_n(&precision_[1 + dimension], dimension * dimension,
                settings.prior_rows * 0.2 / static_cast<double>(clusters));
  }

  [[nodiscard]] State at(WarpedMixture mixture) const {
    State state{.mixture = std::move(mixture),
                .density = std::vector<double>(count_, 1e-30),
                .rows = data_->rows};
    double total = 0.0;
    for (const WarpedComponent& cluster : state.mixture) total += std::exp(cluster.log_weight);
    double energy = 0.0;
    for (WarpedComponent& cluster : state.mixture) {
      cluster.log_weight -= std::log(total);
      if (too_narrow(cluster)) return state;
      const std::vector<double*> values = cluster.parameters(data_->dimension);
      for (std::size_t p = 0; p < each_; ++p)
        energy += 0.5 * precision_[p] * std::pow(*values[p] - centre_[p], 2);
    }
    std::vector<double> logs(count_);
    parallel_for(count_, points_per_task, [&](std::size_t begin, std::size_t end, int /*thread*/) {
      for (const WarpedComponent& cluster : state.mixture)
        add_density(cluster, points(begin, end - begin), &state.density[begin]);
      take_logs({&state.density[begin], end - begin}, &logs[begin]);
    });
    state.objective =
        (data_->expect_rows ? data_->expect_rows(logs, state.rows) : dot(logs, state.rows)) -
        energy;
    return state;
  }

  /// If `information` is given, it receives the rows' summed outer products of scores.
  std::vector<double> gradient(State& state, Matrix* information) const {
    const std::size_t size = each_ * state.mixture.size();
    // Each task has its own sums, so that the total is the same on any number of threads.
    std::vector<ScoreSums> sums((count_ + points_per_task - 1) / points_per_task);
    parallel_for(count_, points_per_task, [&](std::size_t begin, std::size_t end, int /*thread*/) {
      sums[begin / points_per_task] =
          score_sums(state, begin, end, information != nullptr ? size : 0);
    });
    auto& [result, products] = sums.front();
    for (const ScoreSums& more : std::span(sums).subspan(1)) {
      std::ranges::transform(result, more.scores, result.begin(), std::plus{});
      std::ranges::transform(products.values, more.products.values, products.values.begin(),
                             std::plus{});
    }
    if (information != nullptr) *information = std::move(products);
    for (std::size_t k = 0; k < state.mixture.size(); ++k) {
      const std::vector<double*> values = state.mixture[k].parameters(data_->dimension);
      for (std::size_t p = 0, place = k * each_; p < each_; ++p, ++place) {
        result[place] -= precision_[p] * (*values[p] - centre_[p]);
        if (information == nullptr) continue;
        // A normal cluster can turn without changing, so the matrix needs a little damping.
        (*information)(place, place) += precision_[p] + 1.0 + 2e-3 * (*information)(place, place);
        for (std::size_t q = 0; q < place; ++q) (*information)(q, place) = (*information)(place, q);
      }
    }
    return std::move(result);
  }

  [[nodiscard]] State moved(const State& state, std::span<const double> step) const {
    WarpedMixture mixture = state.mixture;
    for (std::size_t k = 0; k < mixture.size(); ++k) {
      const std::vector<double*> values = mixture[k].parameters(data_->dimension);
      for (std::size_t p = 0; p < each_; ++p) *values[p] += step[k * each_ + p];
    }
    return at(std::move(mixture));
  }

 private:
  static constexpr std::size_t points_per_task = 2048;

  struct ScoreSums {
    std::vector<double> scores;
    Matrix products;
  };

  /// Over the points from `begin` to `end`. `products` is the size of that matrix, or 0 for none.
  [[nodiscard]] ScoreSums score_sums(const State& state, std::size_t begin, std::size_t end,
                                     std::size_t products) const {
    constexpr std::size_t block = 256;
    const std::size_t size = each_ * state.mixture.size();
    ScoreSums sums{std::vector<double>(size), Matrix(products)};
    std::vector<double> scores(size * block), factors(block);
    for (std::size_t start = begin; start < end; start += block) {
      const std::size_t count = std::min(block, end - start);
      const std::span<const double> rows(&state.rows[start], count);
      for (std::size_t i = 0; i < count; ++i) factors[i] = 1.0 / state.density[start + i];
      for (std::size_t k = 0; k < state.mixture.size(); ++k) {
        double* own = &scores[k * each_ * count];
        write_derivatives(state.mixture[k], points(start, count), factors.data(), own);
        const double weight = std::exp(state.mixture[k].log_weight);
        for (std::size_t i = 0; i < count; ++i) own[i] -= weight;
      }
      for (std::size_t p = 0; p < size; ++p)
        sums.scores[p] += dot(rows, {&scores[p * count], count});
      if (products > 0) add_weighted_products(scores.data(), rows, sums.products);
    }
    return sums;
  }

  [[nodiscard]] Columns points(std::size_t start, std::size_t count) const {
    Columns result{.dimension = data_->dimension, .count = count};
    for (std::size_t j = 0; j < result.dimension; ++j) result.values[j] = &columns_[j][start];
    return result;
  }

  [[nodiscard]] bool too_narrow(const WarpedComponent& cluster) const {
    for (std::size_t j = 0; j < data_->dimension; ++j) {
      double least = 0.0;
      for (std::size_t k = 0; k < data_->dimension; ++k)
        least += std::pow(cluster.matrix[j][k], 2) * data_->least_variance[k];
      if (!(least < 1.001) || std::abs(cluster.skew[j]) > 1.5 || cluster.log_tail[j] > 0.7)
        return true;
    }
    return false;
  }

  const MixtureData* data_;
  std::size_t count_, each_;
  AxisFactors columns_;
  std::vector<double> precision_, centre_;
};

/// The BFGS update of a curvature matrix, after `step` lowered the gradient by `drop`.
void update_curvature(Matrix& curvature, std::span<const double> step,
                      std::span<const double> drop) {
  std::vector<double> expected(step.size());
  for (std::size_t p = 0; p < step.size(); ++p)
    expected[p] = dot(step, {&curvature(p, 0), step.size()});
  const double seen = dot(step, drop);
  const double foreseen = dot(step, expected);
  if (!(seen > 1e-3 * foreseen)) return;
  for (std::size_t p = 0; p < step.size(); ++p) {
    for (std::size_t q = 0; q < step.size(); ++q) {
      curvature(p, q) += drop[p] * drop[q] / seen - expected[p] * expected[q] / foreseen;
    }
  }
}

}  // namespace

double fit_warped(WarpedMixture& mixture, const MixtureData& data, const MixtureSettings& settings,
                  double to_beat) {
  constexpr int most_steps = 30;
  const Objective objective(data, settings, mixture.size());
  State state = objective.at(mixture);
  if (!std::isfinite(state.objective)) return state.objective;
  Matrix curvature;
  std::vector<double> gradient = objective.gradient(state, &curvature);
  double recent_gain = 0.0;
  double progress = 0.0;
  for (int steps = 1; steps <= most_steps; ++steps) {
    check_interrupt();
    const auto factor = cholesky(curvature);
    if (!factor) break;
    std::vector<double> step = gradient;
    solve_cholesky(*factor, step);
    State next = objective.moved(state, step);
    for (int attempt = 0; attempt < 5 && !(next.objective > state.objective); ++attempt) {
      for (double& entry : step) entry *= 0.35;
      next = objective.moved(state, step);
    }
    if (!(next.objective > state.objective)) break;
    recent_gain = next.objective - state.objective + 0.4 * recent_gain;
    if (steps > 3) progress += next.objective - state.objective;
    state = std::move(next);
    if (recent_gain < settings.tolerance + settings.progress_tolerance * progress ||
        (steps >= 4 && state.objective + 8.0 * recent_gain < to_beat))
      break;
    // The first steps change the clusters too much for updates alone to follow.
    const bool refresh = steps == 2 || steps == 5;
    std::vector<double> drop =
        std::exchange(gradient, objective.gradient(state, refresh ? &curvature : nullptr));
    std::ranges::transform(drop, gradient, drop.begin(), std::minus{});
    if (!refresh) update_curvature(curvature, step, drop);
  }
  mixture = std::move(state.mixture);
  return state.objective;
}

}  // namespace lepski::inline automatic
