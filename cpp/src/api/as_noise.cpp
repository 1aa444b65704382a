// A fit as the noise of the next one.
#include <algorithm>
#include <cmath>

#include "api/state.hpp"
#include "base/messages.hpp"
#include "noise/table.hpp"
#include "noise_estimation/constants.hpp"
#include "noise_estimation/empirical.hpp"
#include "summary/summarise.hpp"

namespace lepski {
namespace {

/// The inverse of how many exact draws would give the mean and the variance as precisely as the fit
/// does, in its worst column. With r for the noise's variance over the signal's, n rows and a noise
/// law from m draws give (1 + r)^2 / n + max(r, r^2) / m, as they would for normal laws.
double error_per_draw(const Density& fit) {
  const Sample& sample = fit.sample();
  if (sample.groups.empty()) return 0.0;
  const std::vector<double> variances = fit.var();
  const double total = total_weight(sample);
  const double size = fit.effective_rows();
  double worst = 1.0 / size;
  for (std::size_t j = 0; j < variances.size(); ++j) {
    if (!(variances[j] > 0.0)) continue;
    // Precise rows count for more, so their information is what adds up.
    double information = 0.0;
    double law_error = 0.0;
    for (const auto& [data, noise] : sample.groups) {
      const double share = total_weight(data) / total;
      const double ratio =
          noise.none() ? 0.0
                       : noise.alpha * std::pow(noise.width(variances.size())[j], 2) / variances[j];
      information += share * size / std::pow(1.0 + ratio, 2);
      double inverse_draws = 0.0;
      for (const NoiseTerm& term : noise.terms) {
        if (term.draws > 0.0) inverse_draws = std::max(inverse_draws, 1.0 / term.draws);
      }
      law_error += share * std::max(ratio, ratio * ratio) * inverse_draws;
    }
    worst = std::max(worst, 1.0 / information + law_error);
  }
  return worst;
}

}  // namespace

Noise Density::as_noise() const {
  if (dimension() > max_table_rank) {
    refuse("a fit that serves as noise may have 1 to 3 columns; got ", dimension(),
           ". For independent axes give a list with one marginal for each");
  }
  constexpr std::size_t count = 1U << 16U;
  double error = error_per_draw(*this);
  std::vector<double> points;
  if (dimension() == 1) {
    for (std::size_t k = 0; k < count; ++k)
      points.push_back((static_cast<double>(k) + 0.5) / count);
    points = ppf(points);
    error = std::max(error, 1.0 / count);
  } else {
    points = rvs(count, 0);
    error += 1.0 / count;
  }
  const double draws = std::max<double>(1.0 / error, noise_estimation::tuning::least_draws);
  return estimate_law(summarise(Rows(points, dimension())), draws, false);
}

}  // namespace lepski
