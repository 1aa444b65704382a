#include "mixture/mixture_em.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/linear_algebra.hpp"
#include "base/products.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"

namespace lepski::inline mixture {
namespace {

constexpr std::size_t block = 64;
constexpr std::size_t lanes = 8;
using Block = std::array<double, block>;

/// The component's weighted log-density as coefficients of the features.
void append_coefficients(const NormalComponent& component, std::vector<double>& coefficients) {
  const std::size_t dimension = component.mean.size();
  const Matrix factor = factor_of(component);
  std::vector<double> linear = component.mean;
  solve_cholesky(factor, linear);
  const double square =
      std::inner_product(linear.begin(), linear.end(), component.mean.begin(), 0.0);
  coefficients.push_back(std::log(component.weight) -
                         0.5 * (square + log_determinant(factor) +
                                static_cast<double>(dimension) * std::log(2.0 * std::numbers::pi)));
  coefficients.insert(coefficients.end(), linear.begin(), linear.end());
  for (std::size_t j = 0; j < dimension; ++j) {
    std::ranges::fill(linear, 0.0);
    linear[j] = 1.0;
    solve_cholesky(factor, linear);
    for (std::size_t k = 0; k <= j; ++k) coefficients.push_back((k == j ? -0.5 : -1.0) * linear[k]);
  }
}

/// For one block: each component's share of each point, and the mixture's log-density.
LEPSKI_CLONES void share_out(const double* features, std::size_t feature_count,
                             std::span<const double> coefficients, double* shares,
                             double* log_density) {
  const std::size_t components = coefficients.size() / feature_count;
  alignas(64) Block peak;
  alignas(64) Block total{};
  peak.fill(-1e300);
  for (std::size_t k = 0; k < components; ++k) {
    const double* own = &coefficients[k * feature_count];
    double* sum = shares + k * block;
    std::fill_n(sum, block, own[0]);
    // Five features at a time spare loads and stores.
    for (std::size_t f = 1; f < feature_count; f += 5) {
      const auto weight = [&](std::size_t g) { return f + g < feature_count ? own[f + g] : 0.0; };
      const auto row = [&](std::size_t g) {
        return features + std::min(f + g, feature_count - 1) * block;
      };
      const std::array w{weight(0), weight(1), weight(2), weight(3), weight(4)};
      const std::array x{row(0), row(1), row(2), row(3), row(4)};
#pragma omp simd
      for (std::size_t i = 0; i < block; ++i) {
        sum[i] +=
            w[0] * x[0][i] + w[1] * x[1][i] + w[2] * x[2][i] + w[3] * x[3][i] + w[4] * x[4][i];
      }
    }
#pragma omp simd
    for (std::size_t i = 0; i < block; ++i) peak[i] = sum[i] > peak[i] ? sum[i] : peak[i];
  }
  for (std::size_t k = 0; k < components; ++k) {
#pragma omp simd
    for (std::size_t i = 0; i < block; ++i) {
      const double below = shares[k * block + i] - peak[i];
      shares[k * block + i] = simd_exp(below < -100.0 ? -100.0 : below);
      total[i] += shares[k * block + i];
    }
  }
#pragma omp simd
  for (std::size_t i = 0; i < block; ++i) {
    log_density[i] = peak[i] + simd_log(total[i]);
    total[i] = 1.0 / total[i];
  }
  for (std::size_t k = 0; k < components; ++k) {
#pragma omp simd
    for (std::size_t i = 0; i < block; ++i) shares[k * block + i] *= total[i];
  }
}

/// Adds one block to each component's sums of the features, which are kept lane by lane.
LEPSKI_CLONES void add_to_sums(const double* features, std::size_t feature_count,
                               const double* shares, const double* rows, std::span<double> sums) {
  for (std::size_t k = 0; k * feature_count * lanes < sums.size(); ++k) {
    alignas(64) Block own;
#pragma omp simd
    for (std::size_t i = 0; i < block; ++i) own[i] = rows[i] * shares[k * block + i];
    for (std::size_t f = 0; f < feature_count; ++f) {
      double* sum = &sums[(k * feature_count + f) * lanes];
      const double* values = features + f * block;
#pragma omp simd
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        double added = 0.0;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < block; i += lanes) added += own[i + lane] * values[i + lane];
        sum[lane] += added;
      }
    }
  }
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
      count_(data_.rows.size()),
      blocks_((count_ + block - 1) / block),
      features_(normal_parameters(data_.dimension)),
      feature_values_(blocks_ * features_ * block),
      log_density_(blocks_ * block) {
  data_.rows.resize(blocks_ * block);
  const std::size_t dimension = data_.dimension;
  for (std::size_t i = 0; i < count_; ++i) {
    const double* point = &data_.points[i * dimension];
    double* feature = &feature_values_[i / block * features_ * block + i % block];
    *feature = 1.0;
    for (std::size_t j = 0; j < dimension; ++j) *(feature += block) = point[j];
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t k = 0; k <= j; ++k) *(feature += block) = point[j] * point[k];
    }
  }
}

std::vector<double> MixtureEm::rows_of(std::size_t component) const {
  std::vector<double> rows(count_);
  for (std::size_t i = 0; i < count_; ++i) {
    rows[i] = data_.rows[i] * shares_[(i / block * components_ + component) * block + i % block];
  }
  return rows;
}

NormalComponent MixtureEm::updated(std::span<const double> sums, std::size_t components) const {
  const std::size_t dimension = data_.dimension;
  const double rows = sums[0] + 1e-9;
  NormalComponent component{.weight = rows + 0.5, .mean = {}, .covariance = Matrix(dimension)};
  for (std::size_t j = 0; j < dimension; ++j) component.mean.push_back(sums[1 + j] / rows);
  // Components that tile the data have about this variance.
  const double usual =
      std::pow(static_cast<double>(components), -2.0 / static_cast<double>(dimension)) *
      (components == 1 ? 1.0 : 0.3);
  std::size_t place = 1 + dimension;
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      const double scatter = sums[place++] - rows * component.mean[j] * component.mean[k];
      component.covariance(j, k) = component.covariance(k, j) =
          (scatter + (j == k ? settings_.prior_rows * usual : 0.0)) / (rows + settings_.prior_rows);
    }
  }
  widen(component.covariance, data_.least_variance);
  return component;
}

std::pair<NormalMixture, double> MixtureEm::step(const NormalMixture& mixture) {
  check_interrupt();
  components_ = mixture.size();
  std::vector<double> coefficients;
  for (const NormalComponent& component : mixture) append_coefficients(component, coefficients);
  shares_.resize(blocks_ * components_ * block);
  std::vector<double> lane_sums(components_ * features_ * lanes);
  const auto add = [&](std::size_t b) {
    add_to_sums(&feature_values_[b * features_ * block], features_,
                &shares_[b * components_ * block], &data_.rows[b * block], lane_sums);
  };
  for (std::size_t b = 0; b < blocks_; ++b) {
    share_out(&feature_values_[b * features_ * block], features_, coefficients,
              &shares_[b * components_ * block], &log_density_[b * block]);
    if (!data_.expect_rows) add(b);
  }
  double likelihood = 0.0;
  if (data_.expect_rows) {
    likelihood = data_.expect_rows({log_density_.data(), count_}, {data_.rows.data(), count_});
    for (std::size_t b = 0; b < blocks_; ++b) add(b);
  } else {
    likelihood = dot(data_.rows, log_density_);
  }

  NormalMixture next;
  std::vector<double> sums(features_);
  double total = 0.0;
  for (std::size_t k = 0; k < components_; ++k) {
    for (std::size_t f = 0; f < features_; ++f) {
      const double* first = &lane_sums[(k * features_ + f) * lanes];
      sums[f] = std::reduce(first, first + lanes);
    }
    total += next.emplace_back(updated(sums, components_)).weight;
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
