#include "mixture/stacking.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "base/products.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"

namespace lepski::inline mixture {
namespace {

constexpr std::size_t tile = 128;

// As a share of the rows. It makes the maximum unique where two candidates are the same.
constexpr double least_prior = 1e-6;

// A weight under this share of the largest is dropped, and one of twice that is kept whole.
constexpr double faint = 0.01;

/// Fills one row of a tile with exp(logs - top), or 0 where that is negligible or not a number.
LEPSKI_CLONES void fill_ratios(const double* logs, const double* top, std::span<double> ratios) {
#pragma omp simd
  for (std::size_t i = 0; i < ratios.size(); ++i)
    ratios[i] = logs[i] - top[i] > -100.0 ? simd_exp(logs[i] - top[i]) : 0.0;
}

/// Sets curvature[i] to shares[i] / (sum_c weights[c] ratios[c][i])^2, for one tile.
LEPSKI_CLONES void fill_curvature(const double* ratios, std::span<const double> weights,
                                  const double* shares, double* curvature) {
  std::fill_n(curvature, tile, 1e-100);
  for (std::size_t c = 0; c < weights.size(); ++c) {
#pragma omp simd
    for (std::size_t i = 0; i < tile; ++i) curvature[i] += weights[c] * ratios[c * tile + i];
  }
#pragma omp simd
  for (std::size_t i = 0; i < tile; ++i) curvature[i] = shares[i] / (curvature[i] * curvature[i]);
}

/// Each candidate's density at each row, over the largest there.
class Likelihood {
 public:
  Likelihood(std::span<const std::vector<double>> held_out, std::span<const double> rows,
             double total)
      : candidates_(held_out.size()),
        shares_((rows.size() + tile - 1) / tile * tile),
        ratios_(shares_.size() * candidates_) {
    std::vector<double> top(rows.size(), -std::numeric_limits<double>::infinity());
    for (const std::vector<double>& logs : held_out) {
      for (std::size_t i = 0; i < rows.size(); ++i) top[i] = std::max(top[i], logs[i]);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) shares_[i] = rows[i] / total;
    for (std::size_t first = 0; first < rows.size(); first += tile) {
      for (std::size_t c = 0; c < candidates_; ++c) {
        fill_ratios(
            &held_out[c][first], &top[first],
            {&ratios_[first * candidates_ + c * tile], std::min(tile, rows.size() - first)});
      }
    }
  }

  /// Minus the Hessian, in its lower triangle. Its product with the weights is the gradient.
  [[nodiscard]] Matrix information(std::span<const double> weights) const {
    Matrix result(candidates_);
    std::vector<double> curvature(tile);
    for (std::size_t first = 0; first < shares_.size(); first += tile) {
      fill_curvature(&ratios_[first * candidates_], weights, &shares_[first], curvature.data());
      add_weighted_products(&ratios_[first * candidates_], curvature, result);
    }
    return result;
  }

 private:
  std::size_t candidates_;
  std::vector<double> shares_;
  std::vector<double> ratios_;  ///< By tile of rows, then by candidate, then by row.
};

/// A primal-dual interior-point method, whose last barrier is the prior. The sum of the weights is
/// left free and subtracted from the objective, which puts it at 1. EM would take thousands of
/// steps on candidates so alike, and this takes about ten.
std::vector<double> maximise(const Likelihood& likelihood, std::span<const double> prior) {
  const std::size_t count = prior.size();
  std::vector<double> weights(count, 1.0 / static_cast<double>(count));
  std::vector<double> duals(count, 0.1);
  std::vector<double> step(count);
  std::vector<double> dual_step(count);
  double barrier = 0.1 / static_cast<double>(count);
  for (int iteration = 0; iteration < 100; ++iteration) {
    check_interrupt();
    Matrix information = likelihood.information(weights);
    for (std::size_t c = 0; c < count; ++c) {
      dual_step[c] = std::max(prior[c], barrier) / weights[c];
      step[c] = dual_step[c] - 1.0;
      for (std::size_t k = 0; k < count; ++k)
        step[c] += information(std::max(c, k), std::min(c, k)) * weights[k];
      information(c, c) += duals[c] / weights[c];
    }
    const std::optional<Matrix> factor = cholesky(information);
    if (!factor) break;
    solve_cholesky(*factor, step);
    double largest = 0.0;
    double shrinkage = 0.0;
    for (std::size_t c = 0; c < count; ++c) {
      dual_step[c] -= duals[c] * (1.0 + step[c] / weights[c]);
      shrinkage = std::max({shrinkage, -step[c] / weights[c], -dual_step[c] / duals[c]});
      largest = std::max(largest, std::abs(step[c] / weights[c]));
    }
    const double length = std::min(1.0, 0.95 / shrinkage);
    for (std::size_t c = 0; c < count; ++c) {
      weights[c] += length * step[c];
      duals[c] += length * dual_step[c];
    }
    if (barrier < least_prior && largest < 1e-4) break;
    barrier *= 1.0 - 0.9 * length;
  }
  return weights;
}

}  // namespace

std::vector<double> stacking_weights(std::span<const std::vector<double>> held_out,
                                     std::span<const double> rows,
                                     std::span<const double> prior_rows) {
  const double total = std::reduce(rows.begin(), rows.end()) +
                       std::reduce(prior_rows.begin(), prior_rows.end()) + 1e-300;
  std::vector<double> prior(held_out.size(), least_prior);
  for (std::size_t c = 0; c < prior_rows.size(); ++c) prior[c] += prior_rows[c] / total;
  std::vector<double> weights = maximise(Likelihood(held_out, rows, total), prior);
  const double least = faint * std::ranges::max(weights);
  for (double& weight : weights) weight *= std::clamp(weight / least - 1.0, 0.0, 1.0);
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
  return weights;
}

}  // namespace lepski::inline mixture
