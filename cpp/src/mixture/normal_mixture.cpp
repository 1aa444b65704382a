#include "mixture/normal_mixture.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "base/messages.hpp"
#include "mixture/mixture_em.hpp"
#include "mixture/model_average.hpp"

namespace lepski::inline mixture {
namespace {

/// Two components to take the place of one, and the gain in log-likelihood that they promise.
struct Split {
  double gain = -1.0;
  std::size_t component = 0;
  NormalComponent first, second;
};

/// Sums over a component's rows, in its whitened principal coordinates z.
struct ShapeMoments {
  double rows = 1e-9;
  Matrix third;                ///< (j, k) is the mean of z_j^2 z_k.
  std::vector<double> excess;  ///< The mean of z_j^4, less 3.
};

ShapeMoments shape_moments(const MixtureData& data, std::span<const double> rows,
                           const NormalComponent& component, const Eigensystem& principal) {
  const std::size_t dimension = data.dimension;
  ShapeMoments shape{.third = Matrix(dimension), .excess = std::vector<double>(dimension)};
  const Matrix whiten = whitening(principal);
  std::vector<double> z(dimension);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < 1e-3) continue;
    for (std::size_t j = 0; j < dimension; ++j) {
      double along = 0.0;
      for (std::size_t k = 0; k < dimension; ++k) {
        along += whiten(j, k) * (data.points[i * dimension + k] - component.mean[k]);
      }
      z[j] = along;
    }
    shape.rows += rows[i];
    for (std::size_t j = 0; j < dimension; ++j) {
      const double square = z[j] * z[j];
      for (std::size_t k = 0; k < dimension; ++k) {
        shape.third(j, k) += rows[i] * (square - (j == k ? 3.0 : 1.0)) * z[k];
      }
      shape.excess[j] += rows[i] * (square * (square - 6.0) + 3.0);
    }
  }
  for (double& value : shape.third.values) value /= shape.rows;
  for (double& value : shape.excess) value /= shape.rows;
  return shape;
}

/// Multiplies the variance along one principal axis.
void stretch(NormalComponent& component, const Eigensystem& principal, std::size_t axis,
             double factor) {
  for (std::size_t j = 0; j < component.mean.size(); ++j) {
    for (std::size_t k = 0; k < component.mean.size(); ++k) {
      component.covariance(j, k) += (factor - 1.0) * principal.values[axis] *
                                    principal.vectors(axis, j) * principal.vectors(axis, k);
    }
  }
}

/// Skew, a bend or flatness along an axis calls for halves side by side. Heavy tails call for a
/// narrow half inside a wide one. The gains are those of the score tests for Hermite terms.
Split best_split(const MixtureEm& em, const NormalMixture& mixture, std::size_t index) {
  const NormalComponent& whole = mixture[index];
  const std::size_t dimension = whole.mean.size();
  const Eigensystem principal = principal_axes(whole);
  const ShapeMoments shape = shape_moments(em.data(), em.rows_of(index), whole, principal);
  std::vector<double> sideways(dimension);
  double nested = 0.0;
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k < dimension; ++k) {
      sideways[j] += std::pow(shape.third(j, k), 2) / (j == k ? 6.0 : 2.0);
    }
    const double excess = shape.excess[j];
    // A few far rows inflate the kurtosis much more than they do the likelihood.
    (excess < 0.0 ? sideways[j] : nested) +=
        excess * excess / (24.0 + 12.0 * std::max(excess, 0.0));
  }
  const auto axis = static_cast<std::size_t>(std::ranges::max_element(sideways) - sideways.begin());
  Split split{.gain = shape.rows * std::max(sideways[axis], nested),
              .component = index,
              .first = whole,
              .second = whole};
  split.first.weight = split.second.weight = 0.5 * whole.weight;
  if (nested > sideways[axis]) {
    for (std::size_t j = 0; j < dimension; ++j) {
      const double change = std::min(std::sqrt(std::max(shape.excess[j], 0.0) / 3.0), 0.7);
      stretch(split.first, principal, j, 1.0 - change);
      stretch(split.second, principal, j, 1.0 + change);
    }
    return split;
  }
  constexpr double shift = 0.7;
  stretch(split.first, principal, axis, 1.0 - shift * shift);
  stretch(split.second, principal, axis, 1.0 - shift * shift);
  for (std::size_t k = 0; k < dimension; ++k) {
    const double offset = shift * std::sqrt(principal.values[axis]) * principal.vectors(axis, k);
    split.first.mean[k] -= offset;
    split.second.mean[k] += offset;
  }
  return split;
}

/// Large mixtures grow by several components at once, which keeps the search short.
void grow(const MixtureEm& em, NormalMixture& mixture, std::size_t most) {
  std::vector<Split> splits(mixture.size());
  for (std::size_t k = 0; k < mixture.size(); ++k) splits[k] = best_split(em, mixture, k);
  std::ranges::stable_sort(splits, std::greater{}, &Split::gain);
  splits.resize(
      std::min(std::max<std::size_t>(1, (mixture.size() + 2) / 3), most - mixture.size()));
  for (Split& split : splits) {
    mixture[split.component] = std::move(split.first);
    mixture.push_back(std::move(split.second));
  }
}

}  // namespace

Matrix factor_of(const NormalComponent& component) {
  std::optional<Matrix> factor = cholesky(component.covariance);
  if (!factor)
    refuse(
        "the rows' spread is lost in rounding beside their range or their bounds: rescale the "
        "columns, or tighten the bounds");
  return std::move(*factor);
}

Eigensystem principal_axes(const NormalComponent& component) {
  Matrix covariance = component.covariance;
  for (std::size_t j = 0; j < covariance.size; ++j) {
    for (std::size_t k = 0; k < j; ++k) {
      if (std::pow(covariance(j, k), 2) < 1e-20 * covariance(j, j) * covariance(k, k))
        covariance(j, k) = covariance(k, j) = 0.0;
    }
    covariance(j, j) *= 1.0 - 1e-11 * static_cast<double>(j);
  }
  return symmetric_eigensystem(std::move(covariance));
}

void grow_mixtures(MixtureEm& em, const MixtureSettings& settings,
                   const std::function<double(const NormalMixture&, double score)>& visit) {
  const std::size_t dimension = em.data().dimension;
  const double size = std::reduce(em.data().rows.begin(), em.data().rows.end());
  const auto parameters = static_cast<double>(normal_parameters(dimension));
  const std::size_t most = std::clamp<std::size_t>(
      static_cast<std::size_t>(size / (3.0 * parameters) + 1e-6), 1, settings.most_components);
  NormalMixture mixture{
      {.mean = std::vector<double>(dimension), .covariance = Matrix(dimension, 1.0)}};
  double best = -std::numeric_limits<double>::infinity();
  double best_normal = best;
  for (int misses = 0;;) {
    const double cost = settings.parameter_cost * parameters * static_cast<double>(mixture.size());
    const double score =
        em.converge(mixture, best_normal + cost - hopeless_temperatures * settings.temperature) -
        cost;
    const double rival = visit(mixture, score);
    // Growth also ends when even many more gains like the last would not catch a rival.
    const bool hopeful = score > best_normal && score + 4.0 * (score - best_normal) > best;
    const bool near_miss = score > best_normal - 0.6 * settings.parameter_cost * parameters;
    misses = hopeful ? 0 : misses + (near_miss ? 1 : 2);
    best_normal = std::max(best_normal, score);
    best = std::max(best, rival);
    if (misses >= 2 || mixture.size() >= most) return;
    grow(em, mixture, most);
  }
}

NormalMixture averaged_mixture(MixtureData data, const MixtureSettings& settings) {
  MixtureEm em(std::move(data), settings);
  std::vector<NormalMixture> mixtures;
  std::vector<double> scores;
  grow_mixtures(em, settings, [&](const NormalMixture& mixture, double score) {
    mixtures.push_back(mixture);
    return scores.emplace_back(score);
  });

  const std::vector<double> weights = model_weights(std::move(scores), settings.temperature);
  NormalMixture average;
  for (std::size_t m = 0; m < mixtures.size(); ++m) {
    for (NormalComponent& component : mixtures[m]) {
      component.weight *= weights[m];
      if (component.weight > 0.0) average.push_back(std::move(component));
    }
  }
  return average;
}

}  // namespace lepski::inline mixture
