#include "sample/pieces.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "lepski/lattice.hpp"

namespace lepski::inline sample {
namespace {

/// On each axis, by dimension; and for each row of a point, as a few rows make no comb.
constexpr std::array<double, 3> most_pieces = {256.0, 8.0, 4.0};
constexpr double most_pieces_per_row = 4.0;

bool any_wider(const WeightedPoints& data, std::span<const double> limits) {
  const std::size_t dimension = data.dimension;
  const std::size_t stride = limits.size() == dimension ? 0 : dimension;
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (data.extents[i * dimension + j] > limits[i * stride + j]) return true;
    }
  }
  return false;
}

Shape piece_counts(const WeightedPoints& data, std::size_t index, const double* limits) {
  double allowed = most_pieces_per_row * data.weights[index] *
                   (data.weights[index] / data.squared_weights[index]);
  Shape counts{1, 1, 1};
  for (std::size_t j = 0; j < data.dimension; ++j) {
    const double extent = data.extents[index * data.dimension + j];
    if (!(extent > limits[j])) continue;
    const double count =
        std::min({most_pieces[data.dimension - 1], std::ceil(extent / limits[j]), allowed + 1e-6});
    counts[j] = static_cast<std::size_t>(std::max(1.0, count));
    allowed /= static_cast<double>(counts[j]);
  }
  return counts;
}

}  // namespace

std::vector<double> Pieces::shared(std::span<const double> amounts) const {
  std::vector<double> result(parents.size());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = shares[i] * amounts[parents[i]];
  return result;
}

Pieces cut_into_pieces(const WeightedPoints& data, std::span<const double> limits) {
  const std::size_t dimension = data.dimension;
  if (data.extents.size() != data.points.size() || !any_wider(data, limits)) return {};
  std::vector<Shape> counts(data.size());
  std::size_t total = 0;
  for (std::size_t i = 0; i < data.size(); ++i) {
    counts[i] = piece_counts(data, i, &limits[limits.size() == dimension ? 0 : i * dimension]);
    total += counts[i][0] * counts[i][1] * counts[i][2];
  }
  Pieces pieces{std::vector<double>(total * dimension), std::vector<double>(total * dimension),
                std::vector<std::size_t>(total), std::vector<double>(total)};
  for (std::size_t i = 0, first = 0; i < data.size(); ++i) {
    const std::size_t count = counts[i][0] * counts[i][1] * counts[i][2];
    std::fill_n(&pieces.parents[first], count, i);
    std::fill_n(&pieces.shares[first], count, 1.0 / static_cast<double>(count));
    for (std::size_t j = 0, run = 1; j < dimension; run *= counts[i][j++]) {
      const auto along = static_cast<double>(counts[i][j]);
      const double width = data.extents[i * dimension + j] / along;
      for (std::size_t k = 0; k < count; ++k) {
        const double place = count == 1 ? 0.0 : static_cast<double>(k / run % counts[i][j]);
        pieces.points[(first + k) * dimension + j] =
            data.point(i)[j] + (place - 0.5 * (along - 1.0)) * width;
        pieces.extents[(first + k) * dimension + j] = width;
      }
    }
    first += count;
  }
  return pieces;
}

}  // namespace lepski::inline sample
