// Rows reduced chunk by chunk, for data that do not fit in memory or lie on many machines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lepski/rows.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski {

/// Its size is bounded whatever the number of rows. Past three dimensions it keeps a sample of
/// them. Chunks may come in any order, sorted included.
class Summary {
 public:
  Summary() = default;

  /// Takes up where `data()` left off. Throws std::invalid_argument unless it is a valid point set.
  explicit Summary(WeightedPoints data);

  /// Throws std::invalid_argument, and changes nothing, at a value that is not finite or a
  /// negative weight. `names` are the columns', for messages.
  void add(const Rows& rows, std::span<const std::string> names = {});

  void merge(const Summary& other);

  [[nodiscard]] std::uint64_t rows() const { return data_.rows; }

  /// Every row so far. It has no points before the first.
  [[nodiscard]] const WeightedPoints& data() const { return data_; }

 private:
  void absorb(const WeightedPoints& more);

  WeightedPoints data_;
  std::size_t settled_ = 0;  ///< How many points the last merging into cells left.
};

}  // namespace lepski
