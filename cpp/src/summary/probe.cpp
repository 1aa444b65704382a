#include "summary/probe.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/linear_algebra.hpp"
#include "base/radix_sort.hpp"
#include "base/random.hpp"
#include "base/threads.hpp"
#include "sample/scan.hpp"
#include "sample/statistics.hpp"
#include "summary/axis_cells.hpp"
#include "summary/constants.hpp"

namespace lepski::inline summary {
namespace {

/// One share of the way through each of the probe's strata. The jitter keeps rows that are stored
/// in a cycle from being met at one phase only.
double share_of_draw(std::size_t draw) {
  return (static_cast<double>(draw) + Random::uniform_at(draw)) / tuning::probe_rows;
}

std::vector<std::size_t> weighted_draws(std::span<const double> weights) {
  const std::size_t block = std::max<std::size_t>(16, weights.size() / (16 * tuning::probe_rows));
  std::vector<double> sums((weights.size() + block - 1) / block);
  parallel_for(sums.size(), tuning::probe_rows * 4, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t b = begin; b < end; ++b) {
      const auto part = weights.subspan(b * block, std::min(block, weights.size() - b * block));
      sums[b] = std::reduce(part.begin(), part.end());
    }
  });
  const double total = std::reduce(sums.begin(), sums.end());
  std::vector<std::size_t> draws;
  double before = 0.0;
  for (std::size_t draw = 0, b = 0; draw < tuning::probe_rows; ++draw) {
    const double target = total * share_of_draw(draw);
    while (b + 1 < sums.size() && before + sums[b] <= target) before += sums[b++];
    std::size_t row = b * block;
    const std::size_t last = std::min(row + block, weights.size()) - 1;
    for (double left = target - before; row < last && weights[row] <= left;) left -= weights[row++];
    if (weights[row] >= least_weight) draws.push_back(row);
  }
  return draws;
}

WeightedPoints drawn_rows(const Rows& rows, const WeightedPoints* data) {
  std::vector<std::size_t> draws;
  if (rows.weights.empty()) {
    for (std::size_t draw = 0; draw < tuning::probe_rows; ++draw) {
      draws.push_back(
          static_cast<std::size_t>(share_of_draw(draw) * static_cast<double>(rows.count)));
    }
  } else {
    draws = weighted_draws(rows.weights);
  }
  WeightedPoints drawn;
  drawn.dimension = rows.dimension;
  append_rows(rows, draws, drawn.points);
  drawn.weights.assign(draws.size(), 1.0);
  if (data == nullptr || data->extents.empty() || data->cell.empty()) return drawn;
  append_rows(Rows(data->extents, rows.dimension), draws, drawn.extents);
  return drawn;
}

std::vector<double> sheared_column(const WeightedPoints& drawn, const Shear& shear,
                                   std::size_t axis) {
  std::vector<double> column(drawn.size());
  for (std::size_t i = 0; i < column.size(); ++i) {
    Coordinates point{};
    for (std::size_t k = 0; k <= axis; ++k) point[k] = drawn.point(i)[k];
    column[i] = point[axis] - shear.trend(point, axis);
    if (drawn.extents.empty()) continue;
    const std::size_t entry = i * drawn.dimension + axis;
    column[i] += drawn.extents[entry] * (Random::uniform_at(tuning::probe_rows + entry) - 0.5);
  }
  radix_sort(column, std::identity{});
  return column;
}

double shortest_quarter(std::span<const double> values) {
  const std::size_t quarter = values.size() / 4;
  double shortest = values.back() - values.front();
  for (std::size_t i = quarter; i < values.size(); ++i) {
    shortest = std::min(shortest, values[i] - values[i - quarter]);
  }
  return shortest;
}

/// The regression of `axis` on the axes before it, if that explains nearly all its variance.
std::optional<Coordinates> ridge_slopes(const Matrix& covariance, std::size_t axis) {
  Matrix before(axis);
  Coordinates slopes{};
  for (std::size_t k = 0; k < axis; ++k) {
    slopes[k] = covariance(axis, k);
    for (std::size_t l = 0; l < axis; ++l) before(k, l) = covariance(k, l);
  }
  const std::optional<Matrix> lower = cholesky(before);
  if (!lower) return std::nullopt;
  solve_cholesky(*lower, std::span(slopes).first(axis));
  double left = covariance(axis, axis);
  for (std::size_t k = 0; k < axis; ++k) left -= slopes[k] * covariance(axis, k);
  if (left < tuning::thin_ridge * tuning::thin_ridge * covariance(axis, axis)) return slopes;
  return std::nullopt;
}

}  // namespace

Probe draw_probe(const Rows& rows, const WeightedPoints* data) {
  const WeightedPoints drawn = drawn_rows(rows, data);
  Probe probe;
  for (std::size_t axis = 0; axis < rows.dimension; ++axis) {
    probe.columns[axis] = sheared_column(drawn, {}, axis);
  }
  if (rows.dimension == 1 || drawn.size() == 0) return probe;
  const auto [mean, covariance] = moments(drawn);
  std::ranges::copy(mean, probe.shear.centre.begin());
  for (std::size_t axis = 1; axis < rows.dimension; ++axis) {
    const std::optional<Coordinates> slopes = ridge_slopes(covariance, axis);
    if (!slopes || has_ties(probe.columns[axis])) continue;
    Shear shear = probe.shear;
    shear.slopes[axis] = *slopes;
    std::vector<double> across = sheared_column(drawn, shear, axis);
    // Far clusters correlate the axes too, but a shear makes none of them narrower.
    if (shortest_quarter(across) > 1.5 * tuning::thin_ridge * shortest_quarter(probe.columns[axis]))
      continue;
    probe.shear = shear;
    probe.columns[axis] = std::move(across);
  }
  return probe;
}

}  // namespace lepski::inline summary
