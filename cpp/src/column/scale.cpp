#include "column/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/simd.hpp"
#include "column/constants.hpp"
#include "column/tabulation.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline column {
namespace {

/// The integral of 1 / hypot(width, x - centre): an asinh, or with no width a logarithm.
struct Term {
  double centre = 0.0, width = 0.0;

  [[nodiscard]] LEPSKI_INLINE Transform::Image operator()(double x) const {
    const double distance = std::abs(x - centre);
    const double root = std::sqrt(width * width + distance * distance);
    const double value = simd_log((distance + root) / (width > 0.0 ? width : 1.0));
    return {x < centre ? -value : value, 1.0 / root};
  }
};

/// The rows in units of their range from 0 to 1, thinned to some dozens of quantiles. Those near
/// the ends are closer together, as the ends decide the scale.
struct Quantiles {
  std::vector<double> places, shares;
};

Quantiles quantiles_of(double size, const auto& place) {
  Quantiles thinned;
  for (double below = 0.0; below < 0.5 - 1e-9;) {
    const double share = std::min({std::max(0.5 * below, 1.0 / size), 1.0 / 32, 0.5 - below});
    // The nudge keeps rounding from choosing between two rows.
    for (const double middle : {below + 0.5001 * share, 1.0 - below - 0.5001 * share}) {
      thinned.places.push_back(place(middle * size));
      thinned.shares.push_back(share);
    }
    below += share;
  }
  return thinned;
}

/// The mean log-likelihood, up to a constant, of the best normal law on this scale (Box and Cox
/// 1964).
LEPSKI_CLONES double normal_likelihood(const Quantiles& rows, Term term) {
  const double origin = term(0.5).value;
  double sum = 0.0, squares = 0.0, log_slopes = 0.0;
#pragma omp simd reduction(+ : sum, squares, log_slopes)
  for (std::size_t i = 0; i < rows.places.size(); ++i) {
    const auto [value, slope] = term(rows.places[i]);
    sum += rows.shares[i] * (value - origin);
    squares += rows.shares[i] * (value - origin) * (value - origin);
    log_slopes += rows.shares[i] * simd_log(slope);
  }
  return log_slopes - 0.5 * std::log(std::max(squares - sum * sum, 1e-300));
}

struct Candidate {
  Term term;
  double likelihood = -std::numeric_limits<double>::infinity();
};

/// The best of term_at(length) for lengths from `least` up: a scan by factors of 4, then bisection.
Candidate best_of(const Quantiles& rows, double least, const auto& term_at) {
  Candidate best;
  double length = least;
  const auto attempt = [&](double trial) {
    const double likelihood = normal_likelihood(rows, term_at(trial));
    if (trial < least || !(likelihood > best.likelihood + 1e-9)) return;
    best = {term_at(trial), likelihood};
    length = trial;
  };
  const int steps = std::clamp(static_cast<int>(std::log2(4.0 / least) / 2.0), 1, 24);
  double factor = std::pow(4.0 / least, 1.0 / steps);
  for (int k = 0; k <= steps; ++k) attempt(least * std::pow(factor, k));
  for (int k = 0; k < 3; ++k) {
    factor = std::sqrt(factor);
    const double middle = length;
    attempt(middle * factor);
    attempt(middle / factor);
  }
  return best;
}

/// How the rows approach one end.
struct End {
  double gap = 0.0;  ///< About how far past the last row the end lies.
  bool pole = false;
};

/// `distance(k)` is how far inside the end k rows lie. At a pole the share of rows within a
/// distance d goes as d^a with a < 1; Hill's (1975) estimate of 1 / a from m rows has the error 1 /
/// sqrt(m).
End end_of(double size, const auto& distance) {
  const double rows = std::min(size / 4.0, 3.0 * std::sqrt(size));
  const double reach = distance(rows);
  End end{.gap = std::max(distance(1.6), 1e-6 * distance(std::min(8.6, 0.5 * size)))};
  constexpr int stops = 24;
  double index = 0.0;
  for (int k = 0; k < stops && end.gap > 0.0; ++k)
    index +=
        std::log((reach + end.gap) / (distance(rows * (k + 0.5001) / stops) + end.gap)) / stops;
  end.pole = index > 1.1 + 3.5 / std::sqrt(rows);
  return end;
}

/// The points on the heavier side of any gap that takes up nearly all their range. A far cluster
/// says nothing of the scale of the rest.
std::pair<std::size_t, std::size_t> bulk_of(const WeightedPoints& data) {
  // Wild values, such as a file's fill value, leave no gap that large if there are several.
  constexpr double widest_gap = 1e6;
  const std::vector<double>& x = data.points;
  std::size_t first = x.size() / 4, end = x.size() - first;
  // Places are measured from the first point, which must leave the middle half some digits.
  const double least = x[first] - 1e9 * (x[end - 1] - x[first]);
  for (std::size_t held = 0; held < end - first;) {
    held = end - first;
    const double reach = widest_gap * (x[end - 1] - x[first]);
    while (first > 0 && x[first - 1] >= std::max(x[first] - reach, least)) --first;
    while (end < x.size() && x[end] - x[end - 1] <= reach) ++end;
  }
  while (end - first > 2) {
    std::size_t cut = first + 1;
    const auto gap = [&](std::size_t i) { return data.points[i] - data.points[i - 1]; };
    for (std::size_t i = cut; i < end; ++i) cut = gap(i) > gap(cut) ? i : cut;
    if (gap(cut) < 0.97 * (data.points[end - 1] - data.points[first])) break;
    const double* weights = data.weights.data();
    const bool lower = std::reduce(weights + first, weights + cut) >
                       0.999 * std::reduce(weights + cut, weights + end);
    (lower ? end : first) = cut;
  }
  return {first, end};
}

}  // namespace

Scale tame_scale(const Column& column, const Bounds& bounds) {
  const WeightedPoints& data = column.continuous;
  if (data.size() < 8 || bounds.periodic) return {};
  const auto [first, end] = bulk_of(data);
  const double* weights = data.weights.data();
  const double before = std::reduce(weights, weights + first);
  const double total = std::reduce(weights + first, weights + end);
  const double size = effective_size(data) * total / total_weight(data);
  // A heap's cell may reach past the outermost point.
  double lower = data.points[first], upper = data.points[end - 1];
  for (std::size_t i = first; i < end; ++i) {
    lower = std::min(lower, data.points[i] - 0.5 * data.extents[i]);
    upper = std::max(upper, data.points[i] + 0.5 * data.extents[i]);
  }
  const double range = upper - lower;
  if (size < 12.001 || !(range > 0.0)) return {};
  const auto place = [&](double rows) {
    return std::clamp((column.quantile(before + rows / size * total) - lower) / range, 0.0, 1.0);
  };
  End below = end_of(size, place);
  End above = end_of(size, [&](double rows) { return 1.0 - place(size - rows); });
  // Each logarithm needs some digits to work with.
  below.gap = std::max({below.gap, 1e-11 * std::abs(lower) / range, 1e-90});
  above.gap = std::max({above.gap, 1e-11 * std::abs(upper) / range, 1e-11});

  const Quantiles rows = quantiles_of(size, place);
  const double median = place(0.50001 * size);
  const double core =
      std::max({place(0.60001 * size) - place(0.40001 * size), 1e-11 * median, 1e-90});
  const double linear = normal_likelihood(rows, {0.5, 1e3});
  const std::array candidates{
      best_of(rows, below.gap, [](double gap) { return Term{-gap, 0.0}; }),
      best_of(rows, above.gap, [](double gap) { return Term{1.0 + gap, 0.0}; }),
      best_of(rows, core, [&](double width) { return Term{median, width}; })};
  const Candidate best = std::ranges::max(candidates, {}, &Candidate::likelihood);
  Scale scale{.transform = {}, .gain = best.likelihood - linear};
  std::vector<Term> terms;
  if (below.pole) terms.push_back({-below.gap, 0.0});
  if (above.pole) terms.push_back({1.0 + above.gap, 0.0});
  if (terms.empty() && 2.0 * size * scale.gain < tuning::least_scale_evidence) return {};
  if (terms.empty()) terms.push_back(best.term);

  for (Term& term : terms) term = {lower + range * term.centre, range * term.width};
  const double origin = lower + range * median;
  const auto function = [&](std::span<const double> places) {
    std::vector<Transform::Image> sums(places.size(), {0.0, 0.0});
    for (const Term& term : terms) {
      for (std::size_t k = 0; k < places.size(); ++k) {
        sums[k].value += term(places[k]).value - term(origin).value;
        sums[k].slope += term(places[k]).slope;
      }
    }
    return sums;
  };
  tabulate_into(scale.transform, function, std::array{lower, origin, upper},
                tuning::transform_tolerance);
  return scale;
}

WeightedPoints transformed(WeightedPoints column, const Transform& transform) {
  if (transform.is_identity()) return column;
  column.lower[0] = transform(column.lower[0]).value;
  column.upper[0] = transform(column.upper[0]).value;
  double finest = 0.0;
  for (std::size_t i = 0; i < column.size(); ++i) {
    const auto [value, slope] = transform(column.points[i]);
    column.points[i] = value;
    if (column.extents.empty() || column.extents[i] == 0.0) continue;
    const double room = std::min(value - column.lower[0], column.upper[0] - value);
    column.extents[i] = std::clamp(2.0 * room, 0.0, slope * column.extents[i]);
    finest += column.weights[i] / std::max(column.extents[i], 1e-300);
  }
  if (!column.cell.empty() && finest > 0.0) column.cell = {total_weight(column) / finest};
  return column;
}

}  // namespace lepski::inline column
