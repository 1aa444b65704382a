// The bandwidths below which a kernel would show the cells of a large sample's summary.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "lepski/sample.hpp"
#include "rules/target.hpp"

namespace lepski {

/// The width of the finest cells that averaged distinct values on each axis; 0 if none did.
Coordinates finest_cells(const Sample& sample);

/// A summary's cells widen away from a sharp peak. Their centroids form a comb, which the pairwise
/// comparisons would take for structure. All floors are zero for a sample kept row for row.
class Grain {
 public:
  Grain() = default;
  Grain(const Sample& sample, const Target& target);

  /// The smallest bandwidth that hides every comb that matters in L2, and the smallest that is safe
  /// somewhere.
  [[nodiscard]] const Coordinates& overall_floor() const { return overall_; }
  [[nodiscard]] const Coordinates& lowest_floor() const { return lowest_; }

  [[nodiscard]] bool varies() const {
    return !gaps_[0].empty() || !gaps_[1].empty() || !gaps_[2].empty();
  }

  /// The smallest safe bandwidth at each of some ascending positions on one axis.
  [[nodiscard]] std::vector<double> floors(std::size_t axis,
                                           std::span<const double> positions) const;

 private:
  struct Gap {
    double middle, width;
    double lumps;  ///< The sum of squared rows over the cells since the gap before.
  };

  static std::vector<Gap> gaps_between_full_cells(const Sample& sample, std::size_t axis,
                                                  double least);

  double floor_per_cell_ = 0.0;
  Coordinates overall_{}, lowest_{};
  std::array<std::vector<Gap>, max_lattice_dimension> gaps_;
};

}  // namespace lepski
