#include "inference/posterior/interpolant.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "base/simd.hpp"
#include "base/threads.hpp"

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr auto terms = Interpolant::terms;

/// A box gets a series only if it has this many rows for each node, since the fit may fail.
constexpr double least_rows_per_node = 2.0;

/// T_degree at node k of `count`, the zeros of T_count.
double chebyshev(std::size_t degree, std::size_t k, std::size_t count) {
  return std::cos(std::numbers::pi * static_cast<double>(degree * (2 * k + 1)) /
                  static_cast<double>(2 * count));
}

std::array<std::size_t, 2> nodes_of(const std::array<Bounds, 2>& box) {
  return {box[0].lower < box[0].upper ? terms[0] : 1, box[1].lower < box[1].upper ? terms[1] : 1};
}

/// Turns the values at the nodes, `at(k)`, into Chebyshev coefficients.
void to_coefficients(std::size_t count, const auto& at) {
  std::array<std::array<double, 4>, terms[0]> sums{};
  for (std::size_t degree = 0; degree < count; ++degree) {
    for (std::size_t k = 0; k < count; ++k) {
      const double weight =
          (degree == 0 ? 1.0 : 2.0) * chebyshev(degree, k, count) / static_cast<double>(count);
      for (std::size_t a = 0; a < 4; ++a) sums[degree][a] += weight * (at(k)[a] - at(0)[a]);
    }
  }
  // Differences from the first node keep a constant exact, such as a quantile on an atom.
  for (std::size_t a = 0; a < 4; ++a) sums[0][a] += at(0)[a];
  for (std::size_t k = 0; k < count; ++k) at(k) = sums[k];
}

template <std::size_t count>
LEPSKI_INLINE std::array<double, count> polynomials(double t) {
  std::array<double, count> values{1.0, t};
#pragma GCC unroll 16
  for (std::size_t k = 2; k < count; ++k) values[k] = 2.0 * t * values[k - 1] - values[k - 2];
  return values;
}

template <std::size_t count>
LEPSKI_INLINE std::array<double, 4> summed(const std::array<std::array<double, 4>, count>& vectors,
                                           const std::array<double, count>& weights) {
  std::array<double, 4> sum{};
#pragma GCC unroll 16
  for (std::size_t k = 0; k < count; ++k) {
#pragma omp simd
    for (std::size_t a = 0; a < 4; ++a) sum[a] += weights[k] * vectors[k][a];
  }
  return sum;
}

LEPSKI_CLONES void sum_series(const Interpolant::Series* const* all, const Place* places,
                              Answers* results, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Interpolant::Series& series = *all[i];
    const auto along =
        polynomials<terms[0]>((places[i][0] - series.centre[0]) * series.inverse_half[0]);
    std::array<double, 4> sum = summed(series.coefficients[0], along);
    if (series.inverse_half[1] > 0.0) {
      const auto across =
          polynomials<terms[1]>((places[i][1] - series.centre[1]) * series.inverse_half[1]);
      std::array<std::array<double, 4>, terms[1]> lines{sum};
      for (std::size_t degree = 1; degree < terms[1]; ++degree)
        lines[degree] = summed(series.coefficients[degree], along);
      sum = summed(lines, across);
    }
    results[i] = {sum[0], sum[1], sum[2]};
  }
}

}  // namespace

Interpolant::Interpolant(std::vector<Place> sample, double rows_each,
                         std::function<Exact(const Place&)> exact,
                         std::function<bool(const Bounds&, double)> is_plain)
    : rows_each_(rows_each), exact_(std::move(exact)), is_plain_(std::move(is_plain)), series_(1) {
  series_[0].coefficients[0][0][0] = std::nan("");
  box_.fill({infinity, -infinity});
  for (const Place& place : sample) {
    for (std::size_t axis = 0; axis < 2; ++axis)
      box_[axis] = {std::min(box_[axis].lower, place[axis]),
                    std::max(box_[axis].upper, place[axis])};
  }
  grow(sample, box_);
}

Place Interpolant::fit(const std::array<Bounds, 2>& box, Series& series) const {
  check_interrupt();
  const auto nodes = nodes_of(box);
  Place half{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    half[axis] = 0.5 * (box[axis].upper - box[axis].lower);
    series.centre[axis] = box[axis].lower + half[axis];
    series.inverse_half[axis] = nodes[axis] > 1 ? 1.0 / half[axis] : 0.0;
  }
  auto& table = series.coefficients;
  Answers tolerances{infinity, infinity, infinity};
  for (std::size_t j = 0; j < nodes[1]; ++j) {
    for (std::size_t k = 0; k < nodes[0]; ++k) {
      const Exact found = exact_({series.centre[0] + half[0] * chebyshev(1, k, nodes[0]),
                                  series.centre[1] + half[1] * chebyshev(1, j, nodes[1])});
      for (std::size_t a = 0; a < 3; ++a) {
        if (!std::isfinite(found.answers[a])) return {infinity, 0.0};
        table[j][k][a] = found.answers[a];
        tolerances[a] = std::min(tolerances[a], found.tolerances[a]);
      }
    }
    to_coefficients(nodes[0], [&](std::size_t k) -> auto& { return table[j][k]; });
  }
  for (std::size_t k = 0; k < nodes[0]; ++k)
    to_coefficients(nodes[1], [&](std::size_t j) -> auto& { return table[j][k]; });
  Place errors{};
  for (std::size_t a = 0; a < 3; ++a) {
    Place last{};
    for (std::size_t j = 0; j < terms[1]; ++j)
      last[0] += std::abs(table[j][terms[0] - 1][a]) + std::abs(table[j][terms[0] - 2][a]);
    for (std::size_t k = 0; k < terms[0]; ++k) last[1] += std::abs(table[terms[1] - 1][k][a]);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (last[axis] > 0.0) errors[axis] = std::max(errors[axis], last[axis] / tolerances[a]);
    }
  }
  return errors;
}

std::uint32_t Interpolant::grow(std::span<Place> sample, std::array<Bounds, 2> box) {
  const auto own = static_cast<std::uint32_t>(nodes_.size());
  nodes_.push_back({.next = {own, own}});
  const auto nodes = nodes_of(box);
  const double enough = least_rows_per_node * static_cast<double>(nodes[0] * nodes[1]);
  if (sample.size() < 2 || rows_each_ * static_cast<double>(sample.size()) < enough) return own;
  std::uint32_t axis = box[1].upper > 3.0 * box[1].lower ? 1 : 0;
  if (axis == 0 && is_plain_(box[0], box[1].lower)) {
    Series series;
    const Place errors = fit(box, series);
    if (std::max(errors[0], errors[1]) <= 1.0) {
      nodes_[own].series = static_cast<std::uint32_t>(series_.size());
      series_.push_back(series);
      return own;
    }
    axis = errors[1] > errors[0] ? 1 : 0;
  }
  const auto [lower, upper, periodic] = box[axis];
  const double cut = axis == 0 ? 0.5 * (lower + upper) : std::sqrt(lower) * std::sqrt(upper);
  if (!(cut > lower && cut < upper)) return own;
  const auto above = std::ranges::partition(sample, [&](const Place& p) { return p[axis] <= cut; });
  box[axis] = {lower, cut};
  const std::uint32_t first = grow({sample.begin(), above.begin()}, box);
  box[axis] = {cut, upper};
  const std::uint32_t second = grow(above, box);
  nodes_[own] = {cut, axis, 0, {first, second}};
  return own;
}

void Interpolant::evaluate(std::span<const Place> places, std::span<Answers> results) const {
  // Several rows descend abreast, and without branches.
  constexpr std::size_t abreast = 8;
  for (std::size_t start = 0; start < places.size(); start += abreast) {
    const std::size_t count = std::min(abreast, places.size() - start);
    std::array<std::uint32_t, abreast> at{};
    for (std::uint32_t moved = 1; moved != 0;) {
      moved = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const Node& node = nodes_[at[i]];
        const std::uint32_t next = node.next[places[start + i][node.axis] > node.threshold ? 1 : 0];
        moved |= next ^ std::exchange(at[i], next);
      }
    }
    std::array<const Series*, abreast> found{};
    for (std::size_t i = 0; i < count; ++i) {
      const auto [value, bar] = places[start + i];
      const bool inside = value >= box_[0].lower && value <= box_[0].upper &&
                          bar >= box_[1].lower && bar <= box_[1].upper;
      found[i] = &series_[inside ? nodes_[at[i]].series : 0];
    }
    sum_series(found.data(), &places[start], &results[start], count);
  }
}

}  // namespace lepski::inline inference
