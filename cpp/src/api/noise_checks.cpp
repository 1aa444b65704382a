#include <algorithm>
#include <cmath>

#include "api/checks.hpp"
#include "base/messages.hpp"
#include "noise/given.hpp"
#include "sample/marginal.hpp"
#include "sample/scan.hpp"
#include "sample/statistics.hpp"

namespace lepski {
namespace {

/// Data that are all noise fall this many standard errors short of its variance in under one
/// sample in 10^4.
constexpr double excess_score = 4.5;

/// Noise is dropped when it is under this share of the shortest stretch that holds two dozen
/// distinct values. No bandwidth is much shorter than that, so the fit would change by about 1e-6.
constexpr double negligible_share = 1e-3;
constexpr std::size_t stretch_values = 24;

/// With fewer noisy rows to be expected, the data may well show none of the noise.
constexpr double least_noisy_rows = 15.0;

/// A huge error bar often just means "ignore this row", so the share of rows with the largest
/// cannot make the noise too large by themselves.
constexpr double lenient_share = 0.1;

/// Ten draws fall within a hundredth of their law's width less than once in 10^18.
constexpr std::uint64_t least_telling_rows = 10;
constexpr double widest_in_ranges = 100.0;

/// A shift by this many times the data's range leaves them four digits.
constexpr double farthest_in_ranges = 1e12;

bool negligible(const Sample& sample, std::size_t axis) {
  const std::size_t dimension = sample.dimension();
  double reach = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    reach = std::max(reach, noise.width(dimension)[axis] + std::abs(noise.centre(dimension)[axis]));
  }
  if (reach == 0.0) return true;
  if (reach > 0.01 * negligible_share * range_of(sample, axis).width()) return false;
  const std::vector<Tally> values = tallies(sample, axis);
  const std::size_t stretch = std::min(stretch_values, values.size() / 2);
  for (std::size_t i = stretch; i < values.size(); ++i) {
    if (reach > negligible_share * (values[i].value - values[i - stretch].value)) return false;
  }
  return true;
}

/// From |D(t)|^2 = 1 - v t^2 + (kurtosis + 3) v^2 t^4 / 12 - ..., which serves every law.
double kurtosis(const Noise& noise, std::size_t axis, double variance) {
  constexpr double angle = 0.3;
  const std::vector<double> frequency{angle / std::sqrt(variance)};
  const double power = std::norm(noise.marginal(axis).transform(frequency, 1).front());
  return std::max(3.0, 12.0 * (power - 1.0 + angle * angle) / std::pow(angle, 4) - 3.0);
}

/// The standard error of the log of the data's variance over the noise's, were the data all noise.
double relative_error(const Sample& sample, std::size_t axis, double total_variance) {
  const double total = total_weight(sample);
  double fourth_moment = 0.0;
  double inverse_draws = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    const double variance = noise.covariance(data.dimension)(axis, axis);
    if (variance == 0.0) continue;
    const double ratio = variance / total_variance;
    fourth_moment += total_weight(data) / total * kurtosis(noise, axis, variance) * ratio * ratio;
    for (const NoiseTerm& term : noise.terms) {
      if (term.draws > 0.0) inverse_draws = std::max(inverse_draws, 1.0 / term.draws);
    }
  }
  return std::sqrt((fourth_moment - 1.0) * (1.0 / (effective_size(sample) - 1.0) + inverse_draws));
}

/// The noise's variance as the transform shows it at half a radian over the data's deviation:
/// -log |D(t)|^2 / t^2. That is all of a normal law's, but leaves out rare draws from far beyond
/// the data's spread, which a sample may well lack.
double felt_variance(const Sample& sample, std::size_t axis, double observed) {
  const std::vector<double> frequency{0.5 / std::sqrt(observed)};
  double sum = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    if (noise.none()) continue;
    const double power = std::norm(noise.marginal(axis).transform(frequency, 1).front());
    sum -= total_weight(data) * 4.0 * observed * std::log(power);
  }
  return sum / total_weight(sample);
}

struct Variances {
  double added = 0.0, observed = 0.0;
  bool incompatible = false;
};

Variances compare_variances(const Sample& sample, std::size_t axis) {
  Variances result{0.0, moments(pooled(sample)).covariance(axis, axis)};
  const double total = total_weight(sample);
  double noisy_share = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    result.added += total_weight(data) / total * noise.covariance(data.dimension)(axis, axis);
    noisy_share = std::max(noisy_share, noise.none() ? 0.0 : noise.alpha);
  }
  if (result.added <= result.observed ||
      felt_variance(sample, axis, result.observed) <= result.observed)
    return result;
  if (noisy_share < 1.0 && noisy_share * effective_size(sample) < least_noisy_rows) return result;
  result.incompatible = std::log(result.added / result.observed) >
                        excess_score * relative_error(sample, axis, result.added);
  return result;
}

Sample without_noisiest(Sample sample, std::size_t axis) {
  std::ranges::stable_sort(sample.groups, {}, [&](const Group& group) {
    return group.noise.width(group.data.dimension)[axis];
  });
  double allowed = lenient_share * total_weight(sample);
  while ((allowed -= total_weight(sample.groups.back().data)) > 0.0) sample.groups.pop_back();
  return sample;
}

/// Holds also for noise without a variance, and comes before anything is squared or subtracted.
void check_noise_scale(const Sample& sample, const Options& options, std::size_t axis) {
  const Range range = range_of(sample, axis);
  const bool periodic = !options.bounds.empty() && options.bounds[axis].periodic;
  const std::string column = column_name(options.names, axis);
  for (const auto& [data, noise] : sample.groups) {
    const double centre = noise.centre(data.dimension)[axis];
    const double width = noise.width(data.dimension)[axis];
    const bool everywhere = sample.groups.size() == 1 && noise.alpha == 1.0 && !periodic;
    const bool unbounded = !std::isfinite(noise.covariance(data.dimension)(axis, axis));
    if (width > largest_value || (everywhere && unbounded && data.rows >= least_telling_rows &&
                                  width > widest_in_ranges * range.width())) {
      refuse("the noise is too large to be true: it has width ", width, " in ", column,
             ", where the data span ", range.width(), ". Check its units");
    }
    if (std::abs(centre) > farthest_in_ranges * range.width() + 2.0 * std::abs(range.lower)) {
      refuse("the noise is centred on ", centre, " in ", column, ", where the data span only ",
             range.width(), ", so taking it off would leave them no digits. Check its units");
    }
  }
}

void check_noise_size(const Sample& sample, const Options& options) {
  const Matrix signal = signal_moments(sample).covariance;
  for (std::size_t axis = 0; axis < signal.size; ++axis) {
    if (!options.bounds.empty() && options.bounds[axis].periodic) continue;
    if (!std::isfinite(signal(axis, axis)) || signal(axis, axis) >= 0.0) continue;
    const Variances all = compare_variances(sample, axis);
    if (!all.incompatible || !compare_variances(without_noisiest(sample, axis), axis).incompatible)
      continue;
    refuse("the noise is too large to be true: it alone has variance ", all.added, " in ",
           column_name(options.names, axis), ", where the data have variance ", all.observed,
           ". Check its units, and that a variance was not given as a standard deviation");
  }
}

}  // namespace

void settle_noise(Sample& sample, const Options& options) {
  const std::size_t dimension = sample.dimension();
  for (auto& [data, noise] : sample.groups) {
    check_noise(noise, dimension);
    if (noise.none()) noise = {};
  }
  bool matters = has_noise(sample) && options.constants == Constants::theory;
  for (std::size_t axis = 0; axis < dimension && !matters; ++axis) {
    matters = !negligible(sample, axis);
  }
  if (matters) {
    for (std::size_t axis = 0; axis < dimension; ++axis) check_noise_scale(sample, options, axis);
    check_noise_size(sample, options);
  } else if (sample.groups.size() > 1) {
    sample = {{{pooled(sample), {}}}};
  } else {
    sample.groups.front().noise = {};
  }
}

}  // namespace lepski
