// Sums of a spectrum against powers of two product filters, one axis at a time.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/lattice.hpp"
#include "lepski/options.hpp"
#include "select/filter.hpp"

namespace lepski::inline select {

/// Rows are padded with zeros to a multiple of this, so that vector loops have no remainder.
inline constexpr std::size_t row_block = 8;
constexpr std::size_t padded(std::size_t length) {
  return (length + row_block - 1) / row_block * row_block;
}

/// Two levels of one axis. `second` is eta's. `first` is the join's, or h's in a convolution.
struct LevelPair {
  std::size_t first = 0, second = 0;
  std::size_t lowest = 0, highest = 0;  ///< The levels of h that meet eta through this pair.
};

/// The powers that a term takes of the first and the second filter.
struct Powers {
  std::size_t first = 0, second = 0;
};

/// One axis's filters at its non-negative frequencies, with their powers up to the fourth. The
/// default stands for an axis that the data do not have.
class AxisFilters {
 public:
  AxisFilters();
  AxisFilters(const Filter& kernel, std::span<const double> bandwidths, double frequency_step,
              std::size_t frequencies, Family family);

  [[nodiscard]] std::size_t levels() const { return lengths_.size(); }
  [[nodiscard]] const std::vector<LevelPair>& pairs() const { return pairs_; }

  /// How many frequencies some filter passes, and how many a term does.
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t length(const LevelPair& pair, Powers powers) const;

  [[nodiscard]] const double* filter(std::size_t level, std::size_t power) const;

 private:
  std::size_t width_ = 1;
  std::vector<std::size_t> lengths_, starts_;
  std::vector<double> values_;  ///< A row of ones, then four rows for each level.
  std::vector<LevelPair> pairs_;
};

/// Data of fewer than three dimensions use the last axes.
using Filters = std::array<AxisFilters, max_lattice_dimension>;

/// A half spectrum summed over the signs of its frequencies, which symmetric filters do not see.
/// Row-major over the filters' widths, with the last padded.
using Folded = std::vector<double>;

/// The sum of spectrum * first^a * second^b for one pair on each axis.
double contract(const Folded& spectrum, const Filters& filters,
                const std::array<LevelPair, max_lattice_dimension>& pairs, Powers powers);

/// The same sums for every combination of pairs, handed out in rows over the last axis's pairs.
class Contraction {
 public:
  Contraction(const Folded& spectrum, const Filters& filters, Powers powers);

  /// Fixes the first axis's pair for the calls to `add_row` that follow.
  void start_slab(const LevelPair& pair);

  /// row += scale * the sums with this pair on the middle axis. The row is padded.
  void add_row(const LevelPair& pair, double scale, double* row) const;

  /// For a term that involves one filter only: the sum for each candidate, row-major.
  [[nodiscard]] const std::vector<double>& by_candidate() const { return by_candidate_; }

 private:
  [[nodiscard]] bool single() const { return powers_.first == 0 || powers_.second == 0; }
  [[nodiscard]] std::size_t level(const LevelPair& pair) const {
    return powers_.first == 0 ? pair.second : pair.first;
  }
  void tabulate_single(const Folded& spectrum);

  const Filters* filters_;
  Powers powers_;
  std::size_t row_length_;
  std::size_t slab_level_ = 0;
  /// Rows for each two leading frequencies; for a single filter, for each two leading levels.
  std::vector<double> rows_;
  std::vector<double> slab_, by_candidate_;
};

}  // namespace lepski::inline select
