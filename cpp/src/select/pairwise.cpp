#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/threads.hpp"
#include "lepski/selection.hpp"

namespace lepski {
namespace {

/// Larger for the candidate that should win a tie.
double precedence(const Selection& table, std::size_t index) {
  const std::size_t width = table.candidates.size() / table.penalty.size();
  if (width == 0) return -table.penalty[index];
  double log_volume = 0.0;
  for (std::size_t j = 0; j < width; ++j)
    log_volume += std::log(table.candidates[index * width + j]);
  return log_volume;
}

}  // namespace

Selection choose(std::vector<double> comparison, std::vector<double> penalty,
                 std::vector<double> candidates) {
  const std::size_t count = penalty.size();
  if (count == 0 || comparison.size() != count || candidates.size() % count != 0) {
    throw std::invalid_argument(
        "A selection needs at least one candidate, and one penalty and one comparison for each.");
  }
  Selection table{std::move(candidates), std::move(comparison), std::move(penalty),
                  std::vector<double>(count), 0};
  for (std::size_t h = 0; h < count; ++h) {
    table.criterion[h] = table.comparison[h] + table.penalty[h];
    const double best = table.criterion[table.chosen];
    const bool wins_tie =
        table.criterion[h] == best && precedence(table, h) > precedence(table, table.chosen);
    if (table.criterion[h] < best || wins_tie || std::isnan(best)) table.chosen = h;
  }
  return table;
}

Selection select_pairwise(const PairFunction& excess, std::vector<double> penalty,
                          std::vector<double> candidates) {
  std::vector<double> comparison(penalty.size());
  for (std::size_t eta = 0; eta < penalty.size(); ++eta) {
    check_interrupt();
    for (std::size_t h = 0; h < penalty.size(); ++h) {
      comparison[h] = std::max(comparison[h], excess(h, eta));
    }
  }
  return choose(std::move(comparison), std::move(penalty), std::move(candidates));
}

Selection select_abstract(const PairFunction& distance, std::span<const double> majorants,
                          std::vector<double> candidates) {
  std::vector<double> penalty;
  for (const double majorant : majorants) {
    if (!(majorant >= 0.0) || std::isinf(majorant)) {
      throw std::invalid_argument("majorant must be finite and not negative, but is " +
                                  std::to_string(majorant) + " for candidate " +
                                  std::to_string(penalty.size()) + ".");
    }
    penalty.push_back(2.0 * majorant);
  }
  const auto excess = [&](std::size_t h, std::size_t eta) {
    const double loss = distance(h, eta);
    if (!(loss >= 0.0)) {
      throw std::invalid_argument("loss must not be negative or NaN, but is " +
                                  std::to_string(loss) + " for candidates " + std::to_string(h) +
                                  " and " + std::to_string(eta) + ".");
    }
    return loss - 2.0 * majorants[eta];
  };
  return select_pairwise(excess, std::move(penalty), std::move(candidates));
}

}  // namespace lepski
