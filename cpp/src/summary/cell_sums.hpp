// Running sums for each cell of a grid, which may be far too large to hold in full.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lepski::inline summary {

/// Cells are known by keys from 1 to `cells`; key 0 takes what belongs in none. Each has `width`
/// sums (2, 4 or 8), the first of which is positive once the cell is occupied.
class CellSums {
 public:
  static constexpr std::size_t block_size = 512;

  /// With `hashed`, only occupied cells take memory.
  CellSums(std::uint64_t cells, std::size_t width, bool hashed);

  /// Rows to fetch from memory during the additions, which leave the memory bus idle.
  struct Upcoming {
    const char* first;
    std::ptrdiff_t row_bytes;
  };

  /// Adds `width` increments to the cell of each key, for at most `block_size` keys.
  void add(const double* keys, const double* increments, std::size_t count, Upcoming upcoming = {});

  void add(const CellSums& other);

  /// How many cells a hashed grid has met; 0 for the other kind.
  [[nodiscard]] std::size_t hashed_cells() const { return keys_.size(); }

  struct Cell {
    std::uint64_t key;
    const double* sums;
  };

  /// The occupied cells, by ascending key.
  [[nodiscard]] std::vector<Cell> occupied();

 private:
  /// Keeps each cell's sums within one cache line.
  struct alignas(64) Line {
    std::array<double, 8> sums;
  };
  struct Entry {
    std::uint64_t key = 0;
    std::int32_t slot = -1;
  };

  std::int32_t slot_of(std::uint64_t key);
  [[nodiscard]] std::size_t place_of(std::uint64_t key) const;
  void grow();

  std::uint64_t cells_;
  std::size_t width_;
  std::vector<Line> lines_;
  std::size_t copy_lines_ = 0;       ///< Of one copy, where a small grid is held several times.
  std::vector<Entry> table_;         ///< Open addressing; empty unless hashed.
  std::vector<std::uint64_t> keys_;  ///< Of each slot.
};

}  // namespace lepski::inline summary
