// The bandwidth vectors that a rule searches.
#pragma once

#include <cstddef>
#include <vector>

namespace lepski {

/// The product of one increasing list for each axis, numbered row-major. If isotropic, only its
/// diagonal: the lists are then equally long. Either way the set is closed under joins.
struct Candidates {
  std::vector<std::vector<double>> axes;
  bool isotropic = false;

  [[nodiscard]] std::size_t size() const;

  /// The lengths of the directions in which the set is ordered: one for each axis, or just one.
  [[nodiscard]] std::vector<std::size_t> shape() const;

  /// A candidate's place in each axis's list, and its bandwidth vector.
  [[nodiscard]] std::vector<std::size_t> levels(std::size_t index) const;
  [[nodiscard]] std::vector<double> bandwidth(std::size_t index) const;

  /// Every bandwidth vector, row-major.
  [[nodiscard]] std::vector<double> table() const;

  /// The candidate that has the larger bandwidth of the two on every axis.
  [[nodiscard]] std::size_t join(std::size_t first, std::size_t second) const;
};

}  // namespace lepski
