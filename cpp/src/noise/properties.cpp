// What the rules need to know of a noise besides its transform.
#include <algorithm>
#include <cmath>
#include <limits>

#include "lepski/noise.hpp"

namespace lepski {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// |D| >= 1 - 2 alpha, which below this share is too large to need a ridge.
constexpr double safe_share = 0.45;

/// A searched minimum of |D| below this is taken for a zero that the search stepped over.
constexpr double smallest_epsilon = 0.01;

bool has_moments(const NoiseTerm& term) {
  return term.law == Law::table ? term.table->has_moments : term.law != Law::cauchy;
}

/// Of the standard law: its variance, or 1 where it has none.
double squared_width(const NoiseTerm& term) {
  if (term.law == Law::laplace) return 2.0;
  if (term.law == Law::uniform) return 1.0 / 3;
  return term.law == Law::gamma ? term.shape : 1.0;
}

bool has_positive_transform(const Noise& noise) {
  return std::ranges::all_of(noise.offset, [](double shift) { return shift == 0.0; }) &&
         std::ranges::all_of(noise.terms, [](const NoiseTerm& term) {
           return term.law == Law::normal || term.law == Law::laplace || term.law == Law::cauchy;
         });
}

/// inf |D| for noise on one axis, by a search out to where the transform is too small to matter.
double searched_epsilon(const Noise& noise) {
  constexpr std::size_t count = 1U << 16U;
  const double step = 0.005 / (noise.width(1)[0] + std::abs(noise.offset[0]));
  std::vector<double> frequencies(count);
  for (std::size_t k = 0; k < count; ++k) frequencies[k] = step * static_cast<double>(k);
  const auto values = noise.transform(frequencies, 1);
  const double clean = 1.0 - noise.alpha;
  double least = clean;
  for (std::size_t k = 0; k < count; ++k) {
    // The last stretch stands for all later frequencies, at whatever phase.
    const bool late = k > count - count / 8;
    least = std::min(least, late ? clean - std::abs(values[k] - clean) : std::abs(values[k]));
  }
  return least;
}

void bound_partial_noise(const Noise& noise, NoiseAssumption& assumption) {
  if (has_positive_transform(noise)) {
    assumption.epsilon = 1.0 - noise.alpha;
  } else if (noise.alpha < 0.5) {
    assumption.epsilon = 1.0 - 2.0 * noise.alpha;
  } else {
    assumption.epsilon = noise.offset.size() == 1 ? searched_epsilon(noise) : 0.0;
    if (assumption.epsilon >= smallest_epsilon) return;
    assumption.failure =
        "with alpha of 1/2 or more and noise whose transform is not positive, "
        "|1 - alpha + alpha F[g]| cannot be shown to stay away from zero";
  }
}

void bound_full_noise(const Noise& noise, NoiseAssumption& assumption) {
  for (const NoiseTerm& term : noise.terms) {
    const auto moves = [](double loading) { return loading != 0.0; };
    if (term.law == Law::uniform) {
      assumption.failure = "the transform of uniform noise has zeros";
    } else if (term.law == Law::table) {
      assumption.failure = "a tabulated transform has no known polynomial lower bound";
    } else if (term.law == Law::normal || term.law == Law::cauchy) {
      assumption.failure = "the transform of normal or Cauchy noise falls faster than any power";
    } else if (std::ranges::count_if(term.loadings, moves) != 1) {
      assumption.failure = "the noise's axes are not independent";
    }
    if (!assumption.failure.empty()) return;
    const auto loading = std::ranges::find_if(term.loadings, moves);
    const double mu = term.law == Law::laplace ? 2.0 : term.shape;
    assumption.mu[static_cast<std::size_t>(loading - term.loadings.begin())] += mu;
    assumption.upsilon *= std::min(1.0, std::pow(std::abs(*loading), -mu));
  }
}

}  // namespace

bool Noise::is_normal() const {
  return std::ranges::all_of(terms, [](const NoiseTerm& term) { return term.law == Law::normal; });
}

bool Noise::may_vanish() const {
  if (none() || alpha < safe_share) return false;
  if (alpha < 1.0) return !has_positive_transform(*this);
  return std::ranges::any_of(
      terms, [](const auto& term) { return term.law == Law::uniform || term.law == Law::table; });
}

std::vector<double> Noise::centre(std::size_t dimension) const {
  return none() ? std::vector<double>(dimension) : offset;
}

std::vector<double> Noise::width(std::size_t dimension) const {
  std::vector<double> widths(dimension);
  if (none()) return widths;
  for (const NoiseTerm& term : terms) {
    const double standard = std::sqrt(squared_width(term));
    for (std::size_t i = 0; i < term.loadings.size(); ++i) {
      widths[i % dimension] = std::hypot(widths[i % dimension], standard * term.loadings[i]);
    }
  }
  return widths;
}

Matrix Noise::law_covariance(std::size_t dimension) const {
  Matrix result(dimension);
  if (none()) return result;
  for (const NoiseTerm& term : terms) {
    const double variance = has_moments(term) ? squared_width(term) : infinity;
    for (std::size_t start = 0; start < term.loadings.size(); start += dimension) {
      const double* loading = &term.loadings[start];
      for (std::size_t i = 0; i < dimension * dimension; ++i) {
        const double product = loading[i / dimension] * loading[i % dimension];
        if (product != 0.0) result.values[i] += variance * product;
      }
    }
  }
  return result;
}

std::vector<double> Noise::mean(std::size_t dimension) const {
  std::vector<double> result = centre(dimension);
  const Matrix spread = law_covariance(dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    result[j] *= std::isfinite(spread(j, j)) ? alpha : std::numeric_limits<double>::quiet_NaN();
  }
  return result;
}

Matrix Noise::covariance(std::size_t dimension) const {
  Matrix result = law_covariance(dimension);
  if (none()) return result;
  for (std::size_t i = 0; i < dimension; ++i) {
    for (std::size_t j = 0; j < dimension; ++j) {
      result(i, j) = alpha * (result(i, j) + (1.0 - alpha) * offset[i] * offset[j]);
    }
  }
  return result;
}

NoiseAssumption Noise::assumption(std::size_t dimension) const {
  NoiseAssumption result{std::vector<double>(dimension), 1.0, 1.0, {}};
  if (none()) return result;
  if (std::ranges::any_of(terms, [](const NoiseTerm& term) { return term.draws > 0.0; })) {
    result.failure = "the noise law is estimated, and the papers take it as known";
  } else if (alpha < 1.0) {
    bound_partial_noise(*this, result);
  } else {
    bound_full_noise(*this, result);
  }
  return result;
}

}  // namespace lepski
