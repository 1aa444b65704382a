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

  /// `rungs` is not empty, and ascends within [0, 1].
  explicit GuideTable(std::vector<double> rungs)
      : rungs_(std::move(rungs)), guide_(2 * rungs_.size() + 2) {
    std::size_t rung = 0;
    for (std::size_t slot = 0; slot < guide_.size(); ++slot) {
      while (rung + 1 < rungs_.size() && slot_of(rungs_[rung]) < slot) ++rung;
      guide_[slot] = rung;
    }
  }

  /// The first rung at or above a probability in [0, 1], or else the last.
  [[nodiscard]] std::size_t find(double probability) const {
    const std::size_t slot = slot_of(probability);
    const double* first = rungs_.data();
    return static_cast<std::size_t>(
        std::lower_bound(first + guide_[slot], first + guide_[slot + 1], probability) - first);
  }

  [[nodiscard]] double operator[](std::size_t rung) const { return rungs_[rung]; }

 private:
  [[nodiscard]] std::size_t slot_of(double probability) const {
    return static_cast<std::size_t>(probability * static_cast<double>(guide_.size() - 2));
  }

  std::vector<double> rungs_;
  std::vector<std::size_t> guide_;
};

}  // namespace lepski::inline base
