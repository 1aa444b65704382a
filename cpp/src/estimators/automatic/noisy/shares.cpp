#include "estimators/automatic/noisy/shares.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/products.hpp"
#include "base/threads.hpp"
#include "grid/binned_grid.hpp"

namespace lepski::inline automatic {

Shares likeliest_shares(std::span<const std::vector<double>> components,
                        std::span<const double> counts, double background) {
  constexpr int most_steps = 600;
  constexpr double tolerance = 0.05;
  std::vector<double> rows;
  std::vector<std::vector<double>> chances(components.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] < 1e-6) continue;
    rows.push_back(counts[i]);
    for (std::size_t k = 0; k < components.size(); ++k)
      chances[k].push_back(std::max(components[k][i], 0.0) + background);
  }
  const double size = std::reduce(rows.begin(), rows.end());
  Shares best{.values = std::vector(chances.size(), 1.0 / static_cast<double>(chances.size())),
              .log_likelihood = -std::numeric_limits<double>::infinity()};
  std::vector<double> trial(chances.size(), 1.0), factors(chances.size()), ratios(rows.size());
  double length = 1.0;
  for (int step = 0; step < most_steps; ++step) {
    check_interrupt();
    normalise_masses(trial);
    std::ranges::fill(ratios, 0.0);
    for (std::size_t k = 0; k < chances.size(); ++k) {
      for (std::size_t i = 0; i < rows.size(); ++i) ratios[i] += trial[k] * chances[k][i];
    }
    double log_likelihood = 0.0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      log_likelihood += rows[i] * std::log(ratios[i]);
      ratios[i] = rows[i] / (size * ratios[i]);
    }
    if (log_likelihood > best.log_likelihood) {
      best = {trial, log_likelihood};
      for (std::size_t k = 0; k < chances.size(); ++k) factors[k] = dot(ratios, chances[k]);
      // By concavity, this bounds what is left to gain (Lindsay 1983).
      if (size * (std::ranges::max(factors) - 1.0) < tolerance) break;
      length *= 1.5;
    } else {
      if (length == 1.0) break;
      length = std::max(1.0, 0.25 * length);
    }
    for (std::size_t k = 0; k < trial.size(); ++k) {
      const double change = std::clamp(length * std::log(factors[k]), -5.0, 5.0);
      trial[k] = std::max(best.values[k] * std::exp(change), 1e-12);
    }
  }
  return best;
}

}  // namespace lepski::inline automatic
