// Weights for averaging models.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace lepski {

/// Proportional to exp(score / temperature), less a small constant. A model with a faint weight
/// adds nothing to the accuracy, but it can add a bump to a tail.
inline std::vector<double> model_weights(std::vector<double> scores, double temperature) {
  constexpr double faint = 0.04;
  const double best = std::ranges::max(scores);
  for (double& score : scores) {
    score = std::max(0.0, std::exp((score - best) / temperature) - faint);
  }
  const double total = std::reduce(scores.begin(), scores.end());
  for (double& score : scores) score /= total;
  return scores;
}

}  // namespace lepski
