#include "mixture/noise_parts.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <span>
#include <utility>

#include "base/threads.hpp"

namespace lepski::inline mixture {
namespace {

// Each term of the noise is first reduced to this many parts.
constexpr std::size_t parts_per_term = 4;

/// The normal law with the pair's weight, mean and covariance.
NormalComponent merged(NormalComponent first, const NormalComponent& second) {
  const double share = second.weight / (first.weight + second.weight);
  const auto gap = [&](std::size_t j) { return second.mean[j] - first.mean[j]; };
  for (std::size_t j = 0; j < first.mean.size(); ++j) {
    for (std::size_t k = 0; k < first.mean.size(); ++k) {
      first.covariance(j, k) += share * (second.covariance(j, k) - first.covariance(j, k) +
                                         (1.0 - share) * gap(j) * gap(k));
    }
  }
  for (std::size_t j = 0; j < first.mean.size(); ++j) first.mean[j] += share * gap(j);
  first.weight += second.weight;
  return first;
}

/// Runnalls's (2007) bound on the Kullback-Leibler loss of a merger, from the variances alone. Each
/// is raised by the square of `blur`, for the signal hides finer detail.
double merger_loss(const NormalComponent& first, const NormalComponent& second,
                   std::span<const double> blur) {
  const double share = second.weight / (first.weight + second.weight);
  double loss = 0.0;
  for (std::size_t j = 0; j < blur.size(); ++j) {
    const double one = first.covariance(j, j) + blur[j] * blur[j];
    const double other = second.covariance(j, j) + blur[j] * blur[j];
    const double both = std::lerp(one, other, share) +
                        share * (1.0 - share) * std::pow(second.mean[j] - first.mean[j], 2);
    if (blur[j] > 0.0)
      loss += first.weight * std::log(both / one) + second.weight * std::log(both / other);
  }
  return loss;
}

/// Merges the cheapest pairs. Symmetry makes ties, which go to the first pair despite rounding.
void reduce(NormalMixture& parts, std::size_t most, std::span<const double> blur) {
  const std::size_t count = parts.size();
  Matrix losses(count);
  const auto price = [&](std::size_t a) {
    for (std::size_t b = 0; b < count; ++b) {
      losses(a, b) = losses(b, a) = a == b || parts[a].weight == 0.0 || parts[b].weight == 0.0
                                        ? std::numeric_limits<double>::infinity()
                                        : merger_loss(parts[a], parts[b], blur);
    }
  };
  for (std::size_t a = 0; a < count && count > most; ++a) price(a);
  for (std::size_t left = count; left > most; --left) {
    const double least = std::ranges::min(losses.values);
    const auto place = std::ranges::find_if(
        losses.values, [&](double loss) { return loss <= least + 1e-6 * std::abs(least) + 1e-14; });
    const std::size_t a = static_cast<std::size_t>(place - losses.values.begin()) / count;
    const std::size_t b = static_cast<std::size_t>(place - losses.values.begin()) % count;
    parts[a] = merged(std::move(parts[a]), parts[b]);
    parts[b].weight = 0.0;
    price(a);
    price(b);
  }
  std::erase_if(parts, [](const NormalComponent& part) { return part.weight == 0.0; });
}

/// Centred normal laws whose variance v has the density `density(v)`, on a grid of log v.
template <typename Density>
NormalMixture scale_mixture(Density density) {
  NormalMixture parts;
  for (int k = -12; k <= 24; ++k) {
    const double variance = std::exp(0.5 * k);
    parts.push_back({variance * density(variance), {0.0}, Matrix(1, variance)});
  }
  return parts;
}

/// Point masses on a grid, by Fourier inversion under a slight blur.
NormalMixture location_mixture(const Noise& law, double width) {
  constexpr int half = 40;
  const double step = 0.2 * width;
  std::vector<double> frequencies;
  for (int k = 1; k <= 2 * half; ++k)
    frequencies.push_back(k * std::numbers::pi / (2 * half * step));
  const std::vector<std::complex<double>> transform = law.transform(frequencies, 1);
  NormalMixture parts;
  for (int k = -half; k <= half; ++k) {
    double mass = 0.5;
    for (std::size_t f = 0; f < frequencies.size(); ++f) {
      const double angle = frequencies[f] * step;
      mass += std::real(transform[f] * std::polar(std::exp(-0.5 * angle * angle), -angle * k));
    }
    parts.push_back({mass, {k * step}, Matrix(1)});
  }
  return parts;
}

/// The law of coordinate `index` of a term's standard variable.
NormalMixture standard_parts(NoiseTerm term, std::size_t index, std::size_t rank) {
  if (term.law == Law::normal) return {{1.0, {0.0}, Matrix(1, 1.0)}};
  term.loadings.assign(rank, 0.0);
  term.loadings[index] = 1.0;
  const Noise law{.offset = {0.0}, .terms = {term}};
  const double width = law.width(1)[0];
  // Andrews and Mallows (1974) give the laws of the variances.
  NormalMixture parts =
      term.law == Law::laplace ? scale_mixture([](double v) { return std::exp(-0.5 * v); })
      : term.law == Law::cauchy
          ? scale_mixture([](double v) { return std::exp(-0.5 / v) * std::pow(v, -1.5); })
          : location_mixture(law, width);
  const double faint = 1e-4 * std::ranges::max(parts, {}, &NormalComponent::weight).weight;
  std::erase_if(parts, [&](const NormalComponent& part) { return part.weight < faint; });
  reduce(parts, parts_per_term, {{0.5 * width}});
  NormalComponent whole = parts.front();
  for (std::size_t k = 1; k < parts.size(); ++k) whole = merged(std::move(whole), parts[k]);
  const double variance = law.law_covariance(1)(0, 0);
  const bool known = std::isfinite(variance);
  const double stretch = known ? variance / whole.covariance(0, 0) : 1.0;
  for (NormalComponent& part : parts) {
    part.weight /= whole.weight;
    if (known) part.mean[0] = (part.mean[0] - whole.mean[0]) * std::sqrt(stretch);
    part.covariance(0, 0) *= stretch;
  }
  return parts;
}

/// The law of Y + U loading, for independent Y and U.
NormalMixture sum_of(const NormalMixture& parts, const NormalMixture& scalar,
                     std::span<const double> loading) {
  NormalMixture sums;
  for (const NormalComponent& added : scalar) {
    for (NormalComponent part : parts) {
      part.weight *= added.weight;
      for (std::size_t j = 0; j < loading.size(); ++j) {
        part.mean[j] += added.mean[0] * loading[j];
        for (std::size_t k = 0; k < loading.size(); ++k)
          part.covariance(j, k) += added.covariance(0, 0) * loading[j] * loading[k];
      }
      sums.push_back(std::move(part));
    }
  }
  return sums;
}

}  // namespace

NormalMixture noise_parts(const Noise& noise, std::size_t dimension, std::size_t most) {
  const NormalComponent exact{1.0, std::vector<double>(dimension), Matrix(dimension)};
  if (noise.none()) return {exact};
  NormalMixture parts{{1.0, noise.offset, Matrix(dimension)}};
  const std::vector<double> widths = noise.width(dimension);
  for (const NoiseTerm& term : noise.terms) {
    // A table's coordinates are uncorrelated, and are taken to be independent.
    const std::size_t rank = term.loadings.size() / dimension;
    for (std::size_t r = 0; r < rank; ++r) {
      check_interrupt();
      parts = sum_of(parts, standard_parts(term, r, rank),
                     std::span(term.loadings).subspan(r * dimension, dimension));
      reduce(parts, most, widths);
    }
  }
  for (NormalComponent& part : parts) part.weight *= noise.alpha;
  if (noise.alpha < 1.0) parts.emplace_back(exact).weight = 1.0 - noise.alpha;
  return parts;
}

}  // namespace lepski::inline mixture
