#include "summary/cell_sums.hpp"

#include <algorithm>
#include <utility>

#include "base/simd.hpp"

namespace lepski::inline summary {
namespace {

/// Each addition to a cell waits for the one before, so rows that crowd into one cell (sorted rows,
/// an atom) are dealt round this many copies of a grid of at most `most_copied_lines`.
constexpr std::size_t copies = 4;
constexpr std::size_t most_copied_lines = 4096;

/// `copy_slots` is the distance between the grid's copies, or 0 without any.
LEPSKI_CLONES void keys_as_slots(const double* keys, std::int32_t* slots, std::size_t count,
                                 std::int32_t copy_slots) {
  const auto rows = static_cast<std::int32_t>(count);
  std::int32_t repeats = 0;
  for (std::int32_t i = 1; i < std::min(rows, 33); ++i) repeats += keys[i] == keys[i - 1] ? 1 : 0;
  const std::int32_t step = repeats >= 6 ? copy_slots : 0;
#pragma omp simd
  for (std::int32_t i = 0; i < rows; ++i) {
    slots[i] =
        static_cast<std::int32_t>(keys[i]) + (i & static_cast<std::int32_t>(copies - 1)) * step;
  }
}

std::size_t hash_of(std::uint64_t key) { return (key * 0x9e3779b97f4a7c15U) >> 40U; }

/// One vector addition.
template <std::size_t width>
LEPSKI_INLINE void add_to_slot(double* sums, std::int32_t slot, const double* increments) {
  double* cell = sums + static_cast<std::size_t>(static_cast<std::uint32_t>(slot)) * width;
  std::array<double, width> total;  // NOLINT: filled at once.
#pragma GCC unroll 8
  for (std::size_t k = 0; k < width; ++k) total[k] = cell[k] + increments[k];
#pragma GCC unroll 8
  for (std::size_t k = 0; k < width; ++k) cell[k] = total[k];
}

template <std::size_t width>
LEPSKI_INLINE void add_to_slots(double* __restrict sums, const std::int32_t* slots,
                                const double* __restrict increments, std::size_t count,
                                CellSums::Upcoming upcoming) {
  // A cache line holds at least this many of the rows that such sums serve.
  constexpr std::size_t run = width == 2 ? 8 : 2;
  std::size_t i = 0;
  for (; i + run <= count; i += run) {
    prefetch(upcoming.first + static_cast<std::ptrdiff_t>(i) * upcoming.row_bytes);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < run; ++k)
      add_to_slot<width>(sums, slots[i + k], increments + (i + k) * width);
  }
  for (; i < count; ++i) add_to_slot<width>(sums, slots[i], increments + i * width);
}

}  // namespace

CellSums::CellSums(std::uint64_t cells, std::size_t width, bool hashed)
    : cells_(cells), width_(width) {
  if (hashed) {
    grow();
  } else {
    const std::size_t lines = (cells + 1) * width / 8 + 1;
    copy_lines_ = lines <= most_copied_lines ? lines : 0;
    lines_.resize(lines + (copies - 1) * copy_lines_);
  }
}

std::size_t CellSums::place_of(std::uint64_t key) const {
  const std::size_t mask = table_.size() - 1;
  std::size_t place = hash_of(key) & mask;
  while (table_[place].key != key && table_[place].slot >= 0) place = (place + 1) & mask;
  return place;
}

// The table stays at most half full, so that nearly every key is in the cache line of its first
// place.
void CellSums::grow() {
  table_.assign(std::max<std::size_t>(4 * table_.size(), 1U << 16U), {});
  lines_.resize(table_.size() / 2 * width_ / 8 + 1);
  for (std::size_t slot = 0; slot < keys_.size(); ++slot) {
    table_[place_of(keys_[slot])] = {keys_[slot], static_cast<std::int32_t>(slot)};
  }
}

inline std::int32_t CellSums::slot_of(std::uint64_t key) {
  Entry& entry = table_[place_of(key)];
  if (entry.slot < 0) {
    entry = {key, static_cast<std::int32_t>(keys_.size())};
    keys_.push_back(key);
  }
  return entry.slot;
}

void CellSums::add(const double* keys, const double* increments, std::size_t count,
                   Upcoming upcoming) {
  std::array<std::int32_t, block_size> slots;  // NOLINT: filled at once.
  if (table_.empty()) {
    keys_as_slots(keys, slots.data(), count, static_cast<std::int32_t>(copy_lines_ * 8 / width_));
  } else {
    if (2 * (keys_.size() + count) > table_.size()) grow();
    const auto key = [&](std::size_t i) {
      return static_cast<std::uint64_t>(static_cast<std::int64_t>(keys[i]));
    };
    for (std::size_t i = 0; i < count; ++i) {
      prefetch(&table_[hash_of(key(i)) & (table_.size() - 1)]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      slots[i] = slot_of(key(i));
      prefetch(&lines_[static_cast<std::size_t>(slots[i]) * width_ / 8]);
    }
  }
  const auto run = width_ == 2 ? cloned<add_to_slots<2>>
                               : (width_ == 4 ? cloned<add_to_slots<4>> : cloned<add_to_slots<8>>);
  run(reinterpret_cast<double*>(lines_.data()), slots.data(), increments, count,
      upcoming);  // NOLINT
}

void CellSums::add(const CellSums& other) {
  if (table_.empty()) {
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      for (std::size_t k = 0; k < 8; ++k) lines_[i].sums[k] += other.lines_[i].sums[k];
    }
    return;
  }
  for (std::size_t slot = 0; slot < other.keys_.size(); ++slot) {
    const auto key = static_cast<double>(other.keys_[slot]);
    add(&key, &other.lines_[slot * width_ / 8].sums[slot * width_ % 8], 1);
  }
}

std::vector<CellSums::Cell> CellSums::occupied() {
  for (std::size_t i = copy_lines_; i < copies * copy_lines_; ++i) {
    for (std::size_t k = 0; k < 8; ++k)
      lines_[i % copy_lines_].sums[k] += std::exchange(lines_[i].sums[k], 0.0);
  }
  const bool hashed = !table_.empty();
  const std::size_t slots = hashed ? keys_.size() : cells_ + 1;
  std::vector<Cell> cells(slots + 1);
  std::size_t found = 0;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const Cell cell{hashed ? keys_[slot] : slot,
                    &lines_[slot * width_ / 8].sums[slot * width_ % 8]};
    cells[found] = cell;
    found += cell.key > 0 && cell.sums[0] > 0.0 ? 1 : 0;
  }
  cells.resize(found);
  if (hashed) std::ranges::sort(cells, {}, &Cell::key);
  return cells;
}

}  // namespace lepski::inline summary
