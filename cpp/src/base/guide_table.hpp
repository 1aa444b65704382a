// Finds where a probability falls among ascending ones, in constant expected time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace lepski::inline base {

/// Chen and Asau's guide table.
class GuideTable {
 public:
  GuideTable() = default;

  /// `cumulative` is not empty, and ascends within [0, 1].
  explicit GuideTable(std::vector<double> cumulative)
      : cumulative_(std::move(cumulative)), guide_(2 * cumulative_.size() + 2) {
    std::size_t index = 0;
    for (std::size_t slot = 0; slot < guide_.size(); ++slot) {
      while (index + 1 < cumulative_.size() && slot_of(cumulative_[index]) < slot) ++index;
      guide_[slot] = index;
    }
  }

  /// The first entry at or above a probability in [0, 1], or else the last.
  [[nodiscard]] std::size_t find(double probability) const {
    const std::size_t slot = slot_of(probability);
    const double* first = cumulative_.data();
    return static_cast<std::size_t>(
        std::lower_bound(first + guide_[slot], first + guide_[slot + 1], probability) - first);
  }

  [[nodiscard]] double operator[](std::size_t index) const { return cumulative_[index]; }

 private:
  [[nodiscard]] std::size_t slot_of(double probability) const {
    return static_cast<std::size_t>(probability * static_cast<double>(guide_.size() - 2));
  }

  std::vector<double> cumulative_;
  std::vector<std::size_t> guide_;
};

}  // namespace lepski::inline base
