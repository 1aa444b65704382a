#include "column/tabulation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace lepski::inline column {
namespace {

struct Knot {
  double place;
  Transform::Image image;
};

/// With `rising`, the value passes the last one by at least a digit. A stretch that rounding had
/// made flat would have no density at all.
void append(Transform& transform, const Knot& knot, bool rising) {
  constexpr double least_slope = 1e-150;
  double value = knot.image.value;
  if (!transform.is_identity()) {
    const double last = transform.values.back();
    value = std::max(value, rising ? last + least_rise(last) : last);
  }
  transform.knots.push_back(knot.place);
  transform.values.push_back(value);
  transform.slopes.push_back(std::max(knot.image.slope, least_slope));
}

/// Whether one piece of the spline serves from `first` to `last`. A cubic's error in value is
/// largest in the middle, and its error in slope is about three times that over the width.
bool serves(const Knot& first, const Knot& middle, const Knot& last, double tolerance,
            std::size_t knots) {
  const double rise = last.image.value - first.image.value;
  // So little mass lies in a smaller rise, and so few digits, that its shape does not matter. The
  // bar rises with the knots so far, since no piece serves where rounding has made the function
  // ragged.
  const double least = 1e-9 + 1e-3 * std::pow(static_cast<double>(knots) / 32768, 4);
  if (!(rise > least * (1.0 + std::abs(first.image.value)))) return true;
  const double secant = rise / (last.place - first.place);
  const double divisor = 2.0 * secant + first.image.slope + last.image.slope;
  const double value = first.image.value + rise * (secant + first.image.slope) / divisor;
  const double slope = 4.0 * secant * secant / divisor;
  const double allowed = tolerance + 1e-7 / rise;
  return 3.0 * std::abs(value - middle.image.value) < allowed * rise &&
         std::abs(slope - middle.image.slope) < allowed * slope;
}

}  // namespace

// All pieces of one depth are tried together, since a call costs as much as many values.
void tabulate_into(Transform& transform, const ImagesOf& function, std::span<const double> seeds,
                   double tolerance) {
  std::vector<double> places(seeds.begin(), seeds.end());
  places.erase(std::ranges::unique(places).begin(), places.end());
  std::vector<Transform::Image> images = function(places);
  std::vector<Knot> knots;
  std::vector<std::pair<Knot, Knot>> pieces, halves;
  for (std::size_t k = 0; k < places.size(); ++k) {
    knots.push_back({places[k], images[k]});
    if (k > 0) pieces.emplace_back(knots[k - 1], knots[k]);
  }
  const auto middle_of = [](const auto& piece) {
    return std::midpoint(piece.first.place, piece.second.place);
  };
  const auto too_short = [&](const auto& piece) {
    return !(piece.second.place - piece.first.place > 1e-13 * std::abs(middle_of(piece)));
  };
  for (std::erase_if(pieces, too_short); !pieces.empty(); std::erase_if(pieces, too_short)) {
    places.resize(pieces.size());
    std::ranges::transform(pieces, places.begin(), middle_of);
    images = function(places);
    const std::size_t count = transform.knots.size() + knots.size();
    for (std::size_t k = 0; k < pieces.size(); ++k) {
      const auto& [first, last] = pieces[k];
      const Knot middle{places[k], images[k]};
      if (serves(first, middle, last, tolerance, count)) continue;
      knots.push_back(middle);
      halves.insert(halves.end(), {{first, middle}, {middle, last}});
    }
    pieces = std::exchange(halves, {});
  }
  std::ranges::sort(knots, {}, &Knot::place);
  for (const Knot& knot : knots) append(transform, knot, &knot != knots.data());
}

Transform undone_by(const Transform& inner, const Transform& outer) {
  Transform result;
  const auto add = [&](double place, Transform::Image image, bool rising) {
    const double value = outer.inverse(image.value);
    append(result, {place, {value, image.slope / std::max(outer(value).slope, 1e-150)}}, rising);
  };
  auto next = std::ranges::upper_bound(outer.values, inner.values.front());
  for (std::size_t k = 0; k < inner.knots.size(); ++k) {
    for (; next != outer.values.end() && *next < inner.values[k]; ++next) {
      const double place = inner.inverse(*next);
      const double margin = 1e-3 * (inner.knots[k] - inner.knots[k - 1]);
      if (place > result.knots.back() + margin && place < inner.knots[k] - margin)
        add(place, inner(place), true);
    }
    add(inner.knots[k], {inner.values[k], inner.slopes[k]},
        k > 0 && inner.values[k] > inner.values[k - 1]);
  }
  return result;
}

}  // namespace lepski::inline column
