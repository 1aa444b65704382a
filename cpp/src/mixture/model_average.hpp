// Weights for averaging models.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace lepski::inline mixture {

/// A model more than this many temperatures below the best gets next to no weight.
inline constexpr double hopeless_temperatures = 3.0;

/// Models under this share of the best one's weight are left out.
inline constexpr double faint_weight = 0.04;

/// Proportional to exp(score / temperature), less a small constant. A model with a faint weight
/// adds nothing to the accuracy, but it can add a bump to a tail.
inline std::vector<double> model_weights(std::vector<double> scores, double temperature) {
  const double best = std::ranges::max(scores);
  for (double& score : scores) {
    score = std::max(0.0, std::exp((score - best) / temperature) - faint_weight);
  }
  const double total = std::reduce(scores.begin(), scores.end());
  for (double& score : scores) score /= total;
  return scores;
}

}  // namespace lepski::inline mixture
