#include "field/direct/row_tree.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/threads.hpp"

namespace lepski::inline field {

RowTree::RowTree(const WeightedPoints& data, std::span<const double> scales)
    : dimension_(data.dimension), columns_(data.points.size()) {
  std::vector<std::size_t> rows(data.size());
  std::iota(rows.begin(), rows.end(), std::size_t{0});
  if (!rows.empty()) grow(data, scales, rows, 0);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    weights_.push_back(data.weights[rows[i]]);
    squared_weights_.push_back(data.squared_weights[rows[i]]);
    for (std::size_t j = 0; j < dimension_; ++j) {
      columns_[j * rows.size() + i] = data.point(rows[i])[j];
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves the rows.
void RowTree::grow(const WeightedPoints& data, std::span<const double> scales,
                   std::span<std::size_t> rows, std::size_t begin) {
  check_interrupt();
  const std::size_t index = nodes_.size();
  nodes_.push_back({begin, rows.size(), 0});
  const bool leaf = rows.size() <= rows_per_block;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const bool measured = leaf || !scales.empty();
  boxes_.insert(boxes_.end(), dimension_, measured ? infinity : -infinity);
  boxes_.insert(boxes_.end(), dimension_, measured ? -infinity : infinity);
  double* lower = boxes_.data() + 2 * dimension_ * index;
  double* upper = lower + dimension_;
  for (const std::size_t row : rows.first(measured ? rows.size() : 0)) {
    for (std::size_t j = 0; j < dimension_; ++j) {
      lower[j] = std::min(lower[j], data.point(row)[j]);
      upper[j] = std::max(upper[j], data.point(row)[j]);
    }
  }

  if (!leaf) {
    // Whole blocks go to the left, so that only the last leaf is short.
    const std::size_t left = (rows.size() / rows_per_block + 1) / 2 * rows_per_block;
    if (!scales.empty()) {
      std::size_t axis = 0;
      for (std::size_t j = 1; j < dimension_; ++j) {
        if ((upper[j] - lower[j]) / scales[j] > (upper[axis] - lower[axis]) / scales[axis])
          axis = j;
      }
      std::ranges::nth_element(rows, rows.begin() + static_cast<std::ptrdiff_t>(left), {},
                               [&](std::size_t row) { return data.point(row)[axis]; });
    }
    grow(data, scales, rows.first(left), begin);
    grow(data, scales, rows.subspan(left), begin + left);
  }
  nodes_[index].next = nodes_.size();
}

}  // namespace lepski::inline field
