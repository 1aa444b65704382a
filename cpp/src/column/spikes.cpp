#include "column/spikes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "column/constants.hpp"

namespace lepski::inline column {

Expectation expected_rows(std::span<const Tie> ties, std::size_t index) {
  const Tie& tie = ties[index];
  // Only rounded values hold rows in proportion to their cells.
  const auto rows_like = [&](std::size_t other) {
    const bool scales = tie.rounded && ties[other].rounded && ties[other].width() > 0.0;
    return ties[other].rows * (scales ? tie.width() / ties[other].width() : 1.0);
  };
  Expectation expected;
  double sides = 0.0;
  // An index below zero wraps round, and so is past the end too.
  for (const auto& [near, far] : {std::array{index - 1, index - 2}, {index + 1, index + 2}}) {
    if (near >= ties.size()) continue;
    const double first = rows_like(near);
    const double second = far < ties.size() ? rows_like(far) : first;
    const double rise = std::clamp(first / (second + 1.0), 1.0, 4.0);
    expected.usual += first;
    expected.most = std::max(expected.most, tie.rounded ? first * rise : std::max(first, second));
    sides += 1.0;
  }
  expected.usual /= std::max(sides, 1.0);
  return expected;
}

bool is_spike(double rows, const Expectation& expected, double dispersion) {
  const double deviation = std::sqrt(dispersion * (expected.most + 1.0));
  return rows > expected.most + std::max(tuning::spike_score * deviation, 0.1 * expected.most);
}

// Given the total T of three like cells, (3 c - T)^2 / (2 T) has mean 1 for the middle count c if
// the counts are Poisson's, whatever their slope. Terms are winsorised, as jumps give huge ones.
double dispersion_of(std::span<const Tie> ties) {
  constexpr double most_say = 20.0;
  constexpr double winsor = 9.0;
  std::vector<std::array<double, 2>> terms;
  double total = 0.0;
  double squares = 0.0;
  for (std::size_t i = 1; i + 1 < ties.size(); ++i) {
    if (!adjoins_next(ties, i - 1) || !adjoins_next(ties, i)) continue;
    const double rows = ties[i - 1].rows + ties[i].rows + ties[i + 1].rows;
    if (!(rows > 0.0)) continue;
    const double say = std::min(rows, most_say);
    terms.push_back({std::pow(3.0 * ties[i].rows - rows, 2) / (2.0 * rows), say});
    total += say;
    squares += say * say;
  }
  if (terms.empty()) return 1.0;
  double dispersion = 1.0;
  for (int step = 0; step < 6; ++step) {
    double sum = 0.0;
    for (const auto& [term, say] : terms) sum += say * std::min(term, winsor * dispersion);
    dispersion = sum / total;
    // Neighbouring terms share counts, which doubles the variance of their mean.
    if (step == 0 && dispersion < 1.2 + 3.0 * std::sqrt(4.0 * squares) / total) return 1.0;
  }
  return dispersion;
}

}  // namespace lepski::inline column
