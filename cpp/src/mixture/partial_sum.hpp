// A Student mixture given the observed cells of one row.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/batched_algebra.hpp"
#include "base/lanes.hpp"
#include "lepski/field.hpp"

namespace lepski::inline mixture {

/// Every row may have gaps of its own, so here the lanes hold components and not rows.
///
/// Let y be the row less a component's centre, P the inverse of its scale matrix, o the observed
/// axes and m the gaps. Then y_m has the centre -P_mm^-1 P_mo y_o, and the scale matrix
/// P_mm^-1 (nu + q) / (nu + |o|), where q = y^T P y at that centre. So only P_mm is factorised, and
/// only when the gaps differ from those of the last row.
class PartialSum {
 public:
  struct Batch {
    std::vector<Lanes> centre;
    std::vector<Lanes> whitener, precision;  ///< L^-1 and P, packed.
    Lanes log_peak;                          ///< log (weight / det L).

    std::vector<Lanes> root;  ///< Of P_mm, packed, with the reciprocals of its diagonal.
    Lanes log_partial_peak;   ///< That of the margin on the observed axes.

    std::vector<Lanes> offsets;  ///< y, with its gaps at their centre.
    Lanes stretch;               ///< 1 + q / nu.
    Lanes share;                 ///< The responsibility for the row.
  };

  /// The degrees of freedom are finite.
  PartialSum(const StudentMixture& mixture, std::size_t dimension);

  /// Makes this the current row, and returns the log-density of its observed cells.
  double condition(std::span<const double> row);

  [[nodiscard]] bool has_gaps_of(std::span<const double> row) const;
  [[nodiscard]] std::span<const std::size_t> gaps() const { return gaps_; }
  [[nodiscard]] std::span<const Batch> batches() const { return batches_; }
  [[nodiscard]] double degrees() const { return degrees_; }

  /// A value for each gap of the current row. One number in (0, 1) picks the component, the next
  /// its scale, and there is one more for each gap.
  [[nodiscard]] std::vector<double> draw(std::span<const double> uniforms) const;

 private:
  void set_gaps(std::span<const double> row);

  double degrees_;
  std::vector<double> log_peaks_;  ///< Of the standard law, by its number of axes.
  std::vector<std::size_t> gaps_, observed_;
  std::vector<Batch> batches_;
};

}  // namespace lepski::inline mixture
