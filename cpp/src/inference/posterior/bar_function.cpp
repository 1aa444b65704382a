#include "inference/posterior/bar_function.hpp"

#include <algorithm>
#include <cmath>

#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline inference {
namespace {

using Knot = BarFunction::Knot;

/// Fewer may as well be separate populations, each with its own noise.
constexpr std::size_t least_knots = 4;

/// The rows of a knot may vary by this many times their noise, besides filling the way to the next
/// knots. That must hold for this share of the rows, which leaves room for the two tails.
constexpr double noise_allowance = 1.5;
constexpr double least_narrow_share = 0.8;

/// Below this share of a group, rows on the far side of the least noise are strays.
constexpr double least_side_share = 0.02;

/// Past the outer knots the function goes on straight, down to this share of their bars.
constexpr double least_bar_share = 0.25;

/// A row's true value lies within so many bars of its reading, and its bar within this factor of
/// the function there.
constexpr double reach_in_bars = 4.0;
constexpr double bar_factor = 1.5;

/// Bars from readings, with this slope in the value, bias a posterior mean by twice that many bars.
constexpr double telling_slope = 0.1;

/// A knot for each noisy group, or with a `pivot` for its rows on each side of that.
std::vector<Knot> knots_of(const Sample& column, std::optional<double> pivot) {
  std::vector<Knot> knots;
  for (const Group& group : column.groups) {
    if (group.noise.none()) continue;
    for (const bool above : {false, true}) {
      const Sample side = reweighted({{group}}, [&](std::span<const double> point) {
        return (pivot && point[0] > *pivot) == above ? 1.0 : 0.0;
      });
      if (total_weight(side) < least_side_share * total_weight(group.data)) continue;
      const Moments rows = moments(side.groups.front().data);
      knots.push_back(
          {rows.mean[0], group.noise.width(1)[0], rows.covariance(0, 0), total_weight(side)});
    }
  }
  std::ranges::sort(knots, {}, &Knot::value);
  knots.erase(std::ranges::unique(knots, {}, &Knot::value).begin(), knots.end());
  return knots;
}

/// Whether the bars fall and then rise, and each knot's rows keep to their own stretch of values.
bool is_function(std::span<const Knot> knots) {
  if (knots.size() < least_knots) return false;
  const double lowest = std::ranges::min(knots, {}, &Knot::bar).value;
  double narrow = 0.0, total = 0.0;
  for (std::size_t k = 0; k < knots.size(); ++k) {
    const Knot& own = knots[k];
    const Knot& before = knots[std::max<std::size_t>(k, 1) - 1];
    const Knot& after = knots[std::min(k + 1, knots.size() - 1)];
    const double way = 0.5 * (after.value - before.value);
    const bool ordered =
        own.value == lowest || own.bar >= (own.value > lowest ? before : after).bar;
    total += own.weight;
    if (ordered && own.variance < noise_allowance * own.bar * own.bar + 0.5 * way * way)
      narrow += own.weight;
  }
  return narrow > least_narrow_share * total;
}

}  // namespace

std::optional<BarFunction> BarFunction::of(const Sample& column) {
  if (std::ranges::any_of(column.groups, [](const Group& own) { return own.noise.alpha < 1.0; }))
    return std::nullopt;
  std::vector<Knot> knots = knots_of(column, std::nullopt);
  if (knots.size() < least_knots) return std::nullopt;
  // Bars that grow with the size of a signed value put rows of both signs in each group.
  if (!is_function(knots)) knots = knots_of(column, std::ranges::min(knots, {}, &Knot::bar).value);
  if (!is_function(knots)) return std::nullopt;
  return BarFunction(std::move(knots));
}

bool bars_follow_values(const Sample& column) {
  const std::vector<Knot> knots = knots_of(column, std::nullopt);
  if (knots.size() < least_knots) return false;
  const Moments all = moments(pooled(column));
  double product = 0.0;
  for (const Knot& knot : knots) product += knot.weight * knot.bar * (knot.value - all.mean[0]);
  return std::abs(product) > telling_slope * total_weight(column) * all.covariance(0, 0);
}

double BarFunction::operator()(double value) const {
  const auto after =
      std::ranges::upper_bound(knots_.begin() + 1, knots_.end() - 1, value, {}, &Knot::value);
  const Knot& before = after[-1];
  const double along = (value - before.value) / (after->value - before.value);
  return std::max(before.bar + along * (after->bar - before.bar),
                  least_bar_share * std::min(before.bar, after->bar));
}

double BarFunction::shift(double value) const {
  const double own = (*this)(value);
  return (*this)(value + own) - (*this)(value - own);
}

bool BarFunction::explains(double value, double bar) const {
  const double reach = reach_in_bars * bar;
  const auto [least, most] =
      std::minmax({(*this)(value - reach), (*this)(value), (*this)(value + reach)});
  return bar * bar_factor > least && bar < bar_factor * most;
}

}  // namespace lepski::inline inference
