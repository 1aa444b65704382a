#include "summary/ties.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <vector>

#include "base/random.hpp"
#include "base/threads.hpp"
#include "lepski/execution.hpp"
#include "sample/scan.hpp"
#include "summary/constants.hpp"

namespace lepski::inline summary {
namespace {

constexpr std::size_t block_size = 512;
constexpr std::size_t rows_per_task = 128 * block_size;

struct Tie {
  double value = 0.0, weight = 0.0, squared_weight = 0.0;
};

/// A hash table with linear probing, at most a quarter full.
class TieTable {
 public:
  explicit TieTable(std::size_t most)
      : most_(most),
        slots_(std::bit_ceil(4 * most)),
        shift_(64 - std::countr_zero(slots_.size())) {}

  /// False, and nothing added, if the value is new and the table is full.
  bool add(Tie more) {
    more.value += 0.0;  // Makes -0 and 0 one value.
    const auto bits = std::bit_cast<std::uint64_t>(more.value);
    std::size_t slot = ((bits ^ (bits >> 32U)) * 0x9e3779b97f4a7c15U) >> shift_;
    for (; slots_[slot] != 0; slot = (slot + 1) & (slots_.size() - 1)) {
      Tie& tie = ties_[slots_[slot] - 1];
      if (tie.value != more.value) continue;
      tie.weight += more.weight;
      tie.squared_weight += more.squared_weight;
      return true;
    }
    if (ties_.size() == most_) return false;
    ties_.push_back(more);
    slots_[slot] = static_cast<std::uint16_t>(ties_.size());
    return true;
  }

  [[nodiscard]] const std::vector<Tie>& ties() const { return ties_; }

 private:
  static_assert(tuning::most_distinct_values < UINT16_MAX);

  std::size_t most_;
  std::vector<std::uint16_t> slots_;  ///< A place in `ties_` plus one, or 0 for none.
  int shift_;
  std::vector<Tie> ties_;
};

/// Whether two different rows of a random few share a value (the birthday problem). Evenly spaced
/// rows would not do, as they skip the ties of a sorted column.
bool shows_ties(const Rows& rows) {
  std::vector<std::size_t> drawn(tuning::tie_test_rows);
  for (std::size_t k = 0; k < drawn.size(); ++k) {
    drawn[k] = static_cast<std::size_t>(Random::uniform_at(k) * static_cast<double>(rows.count));
  }
  std::vector<double> values;
  append_rows(rows, drawn, values);
  TieTable table(drawn.size());
  for (std::size_t k = 0; k < drawn.size(); ++k) {
    const std::size_t known = table.ties().size();
    table.add({values[k]});
    if (table.ties().size() > known) continue;
    if (drawn[std::ranges::find(values, values[k]) - values.begin()] != drawn[k]) return true;
  }
  return false;
}

bool add_rows(const Source& source, std::size_t begin, std::size_t end, TieTable& table) {
  std::array<double, block_size> values{};
  for (std::size_t first = begin; first < end; first += block_size) {
    const Rows rows = slice(source.rows, first, std::min(block_size, end - first));
    copy_rows(rows, values.data());
    for (std::size_t i = 0; i < rows.count; ++i) {
      const double weight = rows.weights.empty() ? 1.0 : rows.weights[i];
      if (weight < least_weight) continue;
      const double square =
          source.data == nullptr ? weight * weight : source.data->squared_weights[first + i];
      if (!table.add({values[i], weight, square})) return false;
    }
  }
  return true;
}

}  // namespace

std::optional<WeightedPoints> distinct_values(const Source& source, std::uint64_t rows) {
  // Only where each point is one row does a draw of points say how many rows are tied.
  if (source.merged() || (source.rows.count == rows && !shows_ties(source.rows))) return {};
  const std::size_t most = std::min<std::uint64_t>(tuning::most_distinct_values, rows - rows / 10);
  std::vector<std::optional<TieTable>> tables(static_cast<std::size_t>(thread_count()));
  TieTable& all = tables.front().emplace(most);
  std::atomic<bool> full = false;
  parallel_for(source.rows.count, rows_per_task, [&](auto begin, auto end, int thread) {
    if (full) return;
    std::optional<TieTable>& table = tables[static_cast<std::size_t>(thread)];
    if (!table) table.emplace(most);
    if (!add_rows(source, begin, end, *table)) full = true;
  });
  if (full) return {};
  for (const auto& table : std::span(tables).subspan(1)) {
    if (table && !std::ranges::all_of(table->ties(), [&](Tie tie) { return all.add(tie); })) {
      return {};
    }
  }
  std::vector<Tie> ties = all.ties();
  std::ranges::sort(ties, {}, &Tie::value);
  WeightedPoints data;
  for (const auto& [value, weight, squared_weight] : ties) {
    data.points.push_back(value);
    data.weights.push_back(weight);
    data.squared_weights.push_back(squared_weight);
  }
  return data;
}

}  // namespace lepski::inline summary
