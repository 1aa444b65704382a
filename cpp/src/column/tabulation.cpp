#include "column/tabulation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lepski::inline column {
namespace {

struct Knot {
  double place;
  Transform::Image image;
};

void append(Transform& transform, const Knot& knot) {
  constexpr double least_slope = 1e-150;
  transform.knots.push_back(knot.place);
  transform.values.push_back(transform.values.empty()
                                 ? knot.image.value
                                 : std::max(knot.image.value, transform.values.back()));
  transform.slopes.push_back(std::max(knot.image.slope, least_slope));
}

/// Whether one piece of the spline serves from `first` to `last`. A cubic's error in value is
/// largest in the middle, and its error in slope is about three times that over the width.
bool serves(const Knot& first, const Knot& middle, const Knot& last, double tolerance) {
  const double rise = last.image.value - first.image.value;
  // So little mass lies in a smaller rise, and so few digits, that its shape does not matter.
  if (!(rise > 1e-9 * (1.0 + std::abs(first.image.value)))) return true;
  const double secant = rise / (last.place - first.place);
  const double divisor = 2.0 * secant + first.image.slope + last.image.slope;
  const double value = first.image.value + rise * (secant + first.image.slope) / divisor;
  const double slope = 4.0 * secant * secant / divisor;
  const double allowed = tolerance + 1e-7 / rise;
  return 3.0 * std::abs(value - middle.image.value) < allowed * rise &&
         std::abs(slope - middle.image.slope) < allowed * slope;
}

}  // namespace

void tabulate_into(Transform& transform, const std::function<Transform::Image(double)>& function,
                   std::span<const double> seeds, double tolerance) {
  Knot first{seeds.front(), function(seeds.front())};
  append(transform, first);
  std::vector<Knot> waiting;
  for (const double seed : seeds.subspan(1)) {
    if (seed > first.place) waiting.push_back({seed, function(seed)});
    while (!waiting.empty()) {
      const Knot last = waiting.back();
      const double place = std::midpoint(first.place, last.place);
      if (last.place - first.place > 1e-13 * std::abs(place)) {
        const Knot middle{place, function(place)};
        if (!serves(first, middle, last, tolerance)) {
          waiting.push_back(middle);
          continue;
        }
      }
      append(transform, first = last);
      waiting.pop_back();
    }
  }
}

Transform undone_by(const Transform& inner, const Transform& outer) {
  Transform result;
  const auto add = [&](double place, Transform::Image image) {
    const double value = outer.inverse(image.value);
    append(result, {place, {value, image.slope / std::max(outer(value).slope, 1e-150)}});
  };
  auto next = std::ranges::upper_bound(outer.values, inner.values.front());
  for (std::size_t k = 0; k < inner.knots.size(); ++k) {
    for (; next != outer.values.end() && *next < inner.values[k]; ++next) {
      const double place = inner.inverse(*next);
      const double margin = 1e-3 * (inner.knots[k] - inner.knots[k - 1]);
      if (place > result.knots.back() + margin && place < inner.knots[k] - margin)
        add(place, inner(place));
    }
    add(inner.knots[k], {inner.values[k], inner.slopes[k]});
  }
  return result;
}

}  // namespace lepski::inline column
