// The bandwidth vectors that a rule searches.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/selection.hpp"

namespace lepski::inline select {

/// The product of one increasing list for each axis, numbered row-major. If isotropic, only its
/// diagonal: the lists are then equally long. Either way the set is closed under joins.
struct Candidates {
  std::vector<std::vector<double>> axes;
  bool isotropic = false;

  [[nodiscard]] std::size_t size() const;

  /// The same as a real number, which no product of lists overflows.
  [[nodiscard]] double count() const;

  /// The length of the longest list.
  [[nodiscard]] std::size_t most_levels() const;

  /// The lengths of the directions in which the set is ordered: one for each axis, or just one.
  [[nodiscard]] std::vector<std::size_t> shape() const;

  /// A candidate's place in each axis's list, and its bandwidth vector.
  [[nodiscard]] std::vector<std::size_t> levels(std::size_t index) const;
  [[nodiscard]] std::vector<double> bandwidth(std::size_t index) const;

  /// The least and the greatest bandwidth on each axis.
  [[nodiscard]] std::vector<double> finest() const { return bandwidth(0); }
  [[nodiscard]] std::vector<double> coarsest() const { return bandwidth(size() - 1); }

  /// Every bandwidth vector, row-major.
  [[nodiscard]] std::vector<double> table() const;

  /// The candidate that has the larger bandwidth of the two on every axis.
  [[nodiscard]] std::size_t join(std::size_t first, std::size_t second) const;
};

/// anchor ratio^k for k = first, ..., last, which ascends for a ratio above 1.
std::vector<double> geometric_grid(double anchor, double ratio, int first, int last);

/// The same multiples of each axis's anchor.
Candidates geometric_diagonal(std::span<const double> anchors, double ratio, int first, int last);

/// How many whole steps of `ratio` fit in `factor`, which is 1 or more.
int steps_within(double factor, double ratio);

/// Puts a user's lists in order, and drops repeats unless the lists are read side by side. Throws
/// std::invalid_argument if those of a diagonal differ in length.
Candidates sorted_candidates(std::vector<std::vector<double>> axes, bool isotropic);

/// The chosen row of a table's candidates.
std::vector<double> chosen_bandwidth(const Selection& selection);

}  // namespace lepski::inline select
