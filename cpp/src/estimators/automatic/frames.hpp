// The scales on which several columns are fitted together.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "column/table.hpp"
#include "estimators/automatic/candidates.hpp"
#include "estimators/automatic/column_fit.hpp"

namespace lepski::inline automatic {

/// How one column is laid on a latent axis.
enum class AxisScale : std::uint8_t {
  own,        ///< As it is, which keeps linear relations straight.
  tame,       ///< See tame_scale.
  scores,     ///< Normal scores, which leave only the dependence to be fitted.
  separated,  ///< As it is, but with each atom drawn out into a cluster of its own.
};

using Scales = std::vector<AxisScale>;

/// A column, ready to be laid out.
class Axis {
 public:
  explicit Axis(ColumnModel column);

  ColumnModel model;
  Estimate alone;    ///< The fit of this column by itself.
  Transform scores;  ///< Its normal scores.

  bool noisy = false;  ///< Then it stays on its own scale.

  /// From `alone`.
  void set_scores(const Bounds& support);

  /// Sets those two, which the own and the tame scale do without.
  void fit_alone(const tuning::Refinement& constants);

  /// What `wanted` comes to on this column.
  [[nodiscard]] AxisScale scale_for(AxisScale wanted, bool wraps) const;

  [[nodiscard]] const Transform& transform(AxisScale scale) const;

  /// The latent value, and its slope in x or, for an atom, in the draw `in_atom`.
  [[nodiscard]] Transform::Image place(AxisScale scale, double x, double in_atom) const;

  /// The inverse of `place`.
  [[nodiscard]] double value_at(AxisScale scale, double z) const;

 private:
  Transform separated_;
};

std::vector<const Column*> columns_of(std::span<const Axis> axes);

Placed placed(const Dequantised& drawn, std::span<const Axis> axes, const Scales& scales);

}  // namespace lepski::inline automatic
