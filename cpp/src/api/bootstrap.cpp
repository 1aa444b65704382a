#include "lepski/bootstrap.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "api/fitting.hpp"
#include "api/state.hpp"
#include "base/messages.hpp"
#include "inference/dependence/batches.hpp"
#include "inference/resampling.hpp"
#include "lepski/execution.hpp"

namespace lepski {
namespace {

constexpr std::size_t least_resamples = 10;
constexpr int most_failures = 24;

/// Fits of two random halves. One that has no fit, as where it misses every row of a rare flag,
/// errs as far as the other, which then stands for both: to drop that split would drop the largest
/// errors. Further splits only show that the rows can be halved at all.
std::vector<Density> fitted_halves(const Density& fit, Random& random) {
  const ScopedExecution execution(fit.options().threads);
  std::vector<Density> first;
  for (int failures = 0;;) {
    std::vector<Density> fits;
    for (auto& [sample, batches] :
         random_halves(fit.sample(), fit.batches(), fit.estimate(), random)) {
      try {
        fits.push_back(fit_checked(std::move(sample), std::move(batches), fit.options()));
      } catch (const std::invalid_argument& error) {
        if (++failures < most_failures) continue;
        refuse(
            "bootstrap fits halves of the rows, and one of them admits no fit, so it needs more "
            "rows, or more of a rare value. For that half: ",
            error.what());
      }
    }
    if (first.empty()) first = fits;
    if (fits.size() == 2) return {first.front(), first.back()};
  }
}

std::vector<double> finite_values(const Statistic& statistic, std::span<const Density> fits,
                                  const char* whose) {
  std::vector<double> values = statistic(fits);
  const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
  if (bad != values.end()) refuse("statistic must be finite, but gave ", *bad, " for ", whose);
  return values;
}

/// The mean squared change in each value when fit `index` is replaced by that of a half-sample.
std::vector<double> mean_squares(std::span<const Density> fits, std::size_t index,
                                 const Statistic& statistic, std::span<const double> values,
                                 const BootstrapOptions& options) {
  const Density& fit = fits[index];
  std::vector<Density> trial(fits.begin(), fits.end());
  std::vector<double> squares(values.size());
  Random random(options.seed, index);
  const std::size_t splits = (options.resamples + 1) / 2;
  for (std::size_t split = 0; split < splits; ++split) {
    for (const Density& half : fitted_halves(fit, random)) {
      trial[index] = half;
      const std::vector<double> own = finite_values(statistic, trial, "a fit to half of the rows");
      if (own.size() != values.size()) {
        refuse("statistic must give as many values each time, but gave ", values.size(),
               " for the fit and ", own.size(), " for a fit to half of the rows");
      }
      for (std::size_t k = 0; k < own.size(); ++k)
        squares[k] += std::pow(own[k] - values[k], 2) / static_cast<double>(2 * splits);
    }
  }
  return squares;
}

}  // namespace

Intervals bootstrap(std::span<const Density> fits, const Statistic& statistic,
                    const BootstrapOptions& options) {
  check_level(options.level);
  if (fits.empty() || !statistic) refuse("bootstrap needs a fit and a statistic");
  if (options.resamples < least_resamples)
    refuse("resamples must be at least ", least_resamples, "; got ", options.resamples);
  for (const Density& fit : fits) state_of(fit).require_rows("bootstrap");
  const std::vector<double> values = finite_values(statistic, fits, "the fit itself");
  // The sum of the fits' variances, with Satterthwaite's (1946) degrees of freedom.
  std::vector<double> variances(values.size());
  std::vector<double> doubts(values.size());
  for (std::size_t index = 0; index < fits.size(); ++index) {
    const Batches& batches = fits[index].batches();
    const double copies = variance_per_split(fits[index].sample()) *
                          (batches.samples.empty() ? state_of(fits[index]).copies() : 1.0);
    // The two halves of a split err in opposite ways, and so count as one.
    const double doubt =
        1.0 / degrees_of_freedom(batches) + 2.0 / static_cast<double>(options.resamples);
    const std::vector<double> squares = mean_squares(fits, index, statistic, values, options);
    for (std::size_t k = 0; k < values.size(); ++k) {
      variances[k] += copies * squares[k];
      doubts[k] += doubt * std::pow(copies * squares[k], 2);
    }
  }
  Intervals intervals{values, values};
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (doubts[k] == 0.0) continue;
    const double degrees = std::max(variances[k] * variances[k] / doubts[k], 1.0);
    const double half = student_deviations(options.level, degrees) * std::sqrt(variances[k]);
    intervals.lower[k] -= half;
    intervals.upper[k] += half;
  }
  return intervals;
}

Intervals bootstrap(const Density& fit, const std::function<double(const Density&)>& statistic,
                    const BootstrapOptions& options) {
  if (!statistic) refuse("bootstrap needs a fit and a statistic");
  return bootstrap(
      {&fit, 1}, [&](std::span<const Density> one) { return std::vector{statistic(one.front())}; },
      options);
}

}  // namespace lepski
