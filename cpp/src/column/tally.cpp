#include "column/tally.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/radix_sort.hpp"
#include "column/constants.hpp"
#include "sample/residue.hpp"

namespace lepski::inline column {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The gap below tie `index`.
double gap_at(std::span<const Tie> ties, std::size_t index) {
  return index == 0 || index >= ties.size() ? infinity : ties[index].value - ties[index - 1].value;
}

bool alike(double first, double second, double ratio) {
  return first < ratio * second && second < ratio * first;
}

void add(Tie& tie, const Tie& more) {
  tie.weight += more.weight;
  tie.squared_weight += more.squared_weight;
  tie.lower = std::min(tie.lower, more.lower);
  tie.upper = std::max(tie.upper, more.upper);
}

/// The commonest value of each run stands for it.
std::vector<Tie> without_residue(std::span<const Tie> ties, double rows) {
  std::vector<double> values(ties.size());
  std::ranges::transform(ties, values.begin(), &Tie::value);
  std::vector<Tie> kept;
  for (std::size_t first = 0; const std::size_t end : residue_runs(values, rows)) {
    const auto run = ties.subspan(first, end - first);
    const auto commonest = std::ranges::max_element(run, {}, &Tie::weight);
    Tie& merged = kept.emplace_back(*commonest);
    for (const Tie& tie : run) {
      if (&tie != &*commonest) add(merged, tie);
    }
    merged.lower = merged.upper = merged.value;
    first = end;
  }
  return kept;
}

}  // namespace

Tie Tie::split_off(double share) {
  Tie part = *this;
  for (double Tie::* amount : {&Tie::rows, &Tie::weight, &Tie::squared_weight}) {
    part.*amount *= share;
    this->*amount *= 1.0 - share;
  }
  return part;
}

std::vector<Tie> ties_of(const WeightedPoints& column) {
  std::vector<std::pair<double, std::size_t>> order(column.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = {column.points[i], i};
  radix_sort(order, &std::pair<double, std::size_t>::first, std::less{});
  std::vector<Tie> ties;
  ties.reserve(order.size());
  bool merged = false;
  for (const auto& [value, i] : order) {
    const double half = column.extents.empty() ? 0.0 : 0.5 * column.extents[i];
    merged = merged || half > 0.0;
    const Tie tie{.value = value,
                  .weight = column.weights[i],
                  .squared_weight = column.squared_weights[i],
                  .lower = value - half,
                  .upper = value + half,
                  .rounded = half > 0.0};
    if (!ties.empty() && ties.back().value == value) {
      add(ties.back(), tie);
    } else {
      ties.push_back(tie);
    }
  }
  if (!merged) ties = without_residue(ties, static_cast<double>(column.rows));
  for (Tie& tie : ties) tie.rows = tie.weight * (tie.weight / tie.squared_weight);
  return ties;
}

void lay_on_grid(std::vector<Tie>& ties, double step) {
  std::vector<Tie> laid;
  const auto is_whole = [&](double gap) {
    return gap > 0.5 * step && std::abs(std::remainder(gap, step)) < 0.15 * step;
  };
  const auto lay = [&](Tie tie, double below, double above) {
    tie.lower = tie.value - 0.5 * std::min(step, below);
    tie.upper = tie.value + 0.5 * std::min(step, above);
    tie.rounded = true;
    laid.push_back(tie);
  };
  for (std::size_t i = 0; i < ties.size(); ++i) {
    const double missing = i == 0 ? 0.0 : std::round(gap_at(ties, i) / step) - 1.0;
    // Two to each side are all that a comparison of neighbours sees.
    for (const double k : {1.0, 2.0, missing - 1.0, missing}) {
      if (k < 1.0 || k > missing) continue;
      const double value = ties[i - 1].value + k * step;
      if (value > laid.back().value) lay({.value = value}, step, step);
    }
    lay(ties[i], gap_at(ties, i), gap_at(ties, i + 1));
    // A value between the grid's was not rounded to it.
    laid.back().rounded = is_whole(gap_at(ties, i)) || is_whole(gap_at(ties, i + 1));
  }
  ties = std::move(laid);
}

void lay_by_gaps(std::span<Tie> ties) {
  constexpr std::size_t reach = 4;
  // A few random gaps are often near one another.
  const double near = ties.size() > 4 * reach ? 0.6 : 0.0;
  // How many values, up to each, have equal gaps to either side.
  std::vector<double> even(ties.size() + 1);
  for (std::size_t i = 0; i < ties.size(); ++i) {
    const auto within = [&](double ratio) {
      return alike(gap_at(ties, i), gap_at(ties, i + 1), ratio);
    };
    even[i + 1] =
        even[i] + (within(tuning::equal_gaps) ? 1.0 : (within(tuning::near_gaps) ? near : 0.0));
  }
  double balance = 0.0;
  for (std::size_t i = 0; i < ties.size(); ++i) {
    const std::size_t first = std::max(i, reach + 1) - reach;
    const std::size_t end = std::min(i + reach + 1, ties.size() - 1);
    ties[i].rounded =
        end > first && 2.0 * (even[end] - even[first]) > static_cast<double>(end - first) - 1e-6;
    balance += ties[i].rows * (ties[i].rounded ? 0.8 : -0.2);
  }
  for (std::size_t i = 0; i < ties.size(); ++i) {
    Tie& tie = ties[i];
    // A grid in under a fifth of the rows is chance.
    tie.rounded = tie.rounded && balance > 0.0;
    const double narrower = std::min(gap_at(ties, i), gap_at(ties, i + 1));
    const bool lone = (!tie.rounded && tie.rows < 1.5) || std::isinf(narrower);
    const double most = lone ? 0.0 : 2.0 * narrower;
    tie.lower = tie.value - 0.5 * std::min(i == 0 ? narrower : gap_at(ties, i), most);
    tie.upper =
        tie.value + 0.5 * std::min(i + 1 == ties.size() ? narrower : gap_at(ties, i + 1), most);
  }
}

bool adjoins_next(std::span<const Tie> ties, std::size_t index) {
  if (index >= ties.size() - 1) return false;
  const Tie& tie = ties[index];
  const Tie& next = ties[index + 1];
  return tie.rounded && next.rounded && alike(tie.width(), next.width(), 1.3) &&
         next.value - tie.value < 1.5 * tie.width();
}

}  // namespace lepski::inline column
