// The default estimate of one clean column.
#pragma once

#include "column/column.hpp"
#include "column/scale.hpp"
#include "estimators/automatic/calibrated.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline automatic {

/// All that is known of a column before any fit.
struct ColumnModel {
  ColumnModel(const WeightedPoints& rows, const Bounds& given, const ColumnAtoms& known = {});

  Column column;
  Bounds bounds;
  Bounds support;  ///< The bounds, or an atom at either end: a floor or a cap.
  Scale scale;

  [[nodiscard]] bool has_atoms() const { return !column.atoms.values.empty(); }

  /// Of the continuous part.
  [[nodiscard]] double median() const;

  /// The finest detail that rounding leaves.
  [[nodiscard]] double resolution() const;
};

/// The column's atoms, and its other rows fitted on their own scale and on a tame one.
Estimate fit_column(const ColumnModel& model, const tuning::Refinement& constants);

/// The bounds on a transform's latent axis.
Bounds transformed(const Bounds& bounds, const Transform& transform);

}  // namespace lepski::inline automatic
