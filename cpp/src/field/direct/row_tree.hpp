// Rows in blocks of neighbours, so that a sum can pass over those out of a kernel's reach.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/weighted_points.hpp"

namespace lepski::inline field {

inline constexpr std::size_t rows_per_block = 128;

/// A k-d tree whose leaves are stored by column, for vector loops.
class RowTree {
 public:
  struct Block {
    const double* columns;  ///< Axis j starts at columns + j * stride.
    std::size_t stride;
    const double* weights;
    const double* squared_weights;
    std::size_t size;
  };

  /// `scales` are typical bandwidths, by which the axes are compared. Without them the rows stay in
  /// their order, which is quicker when there are few queries.
  RowTree(const WeightedPoints& data, std::span<const double> scales);

  /// Calls visit(block) for each leaf whose box passes overlaps(lower, upper).
  template <typename Overlaps, typename Visit>
  void search(const Overlaps& overlaps, const Visit& visit) const {
    for (std::size_t index = 0; index < nodes_.size();) {
      const Node& node = nodes_[index];
      const double* box = boxes_.data() + 2 * dimension_ * index;
      if (!overlaps(box, box + dimension_)) {
        index = node.next;
        continue;
      }
      if (node.next == ++index) {
        visit(Block{columns_.data() + node.begin, weights_.size(), weights_.data() + node.begin,
                    squared_weights_.data() + node.begin, node.size});
      }
    }
  }

 private:
  /// Nodes are listed depth first, and `next` is the first one that is not a descendant.
  struct Node {
    std::size_t begin, size, next;
  };

  void grow(const WeightedPoints& data, std::span<const double> scales, std::span<std::size_t> rows,
            std::size_t begin);

  std::size_t dimension_;
  std::vector<Node> nodes_;
  std::vector<double> boxes_, columns_, weights_, squared_weights_;
};

}  // namespace lepski::inline field
