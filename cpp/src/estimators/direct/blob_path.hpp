// The estimates that lead from a normal law to a kernel estimate, and the choice among them.
#pragma once

#include <span>

#include "estimators/direct/members.hpp"
#include "lepski/field.hpp"
#include "lepski/selection.hpp"

namespace lepski::inline direct {

struct PathPoint {
  /// A kernel's covariance is width^2 times the component's. At 1 the estimate is the component.
  double width = 1.0;
  /// The share of a kernel's variance that grows with its row's remoteness, for heavy tails.
  double tails = 0.0;
  /// Whether centres move towards the mean by just enough to keep the covariance.
  bool shrunk = true;
  /// Whether kernels lie along the axes, as thin as the component allows. That suits a curved
  /// ridge. Along an axis with bounds they always do.
  bool aligned = false;
};

/// Whether the kernels all coincide, with the component's own shape.
bool is_component(PathPoint point, std::span<const Bounds> bounds);

/// One kernel for each member, with the member's weight, and a faint wide one for what was not
/// seen. They are not yet reflected at the bounds.
NormalKernels kernels_on_path(const Members& members, const NormalComponent& component,
                              PathPoint point, std::span<const Bounds> bounds, double rows);

struct PathChoice {
  PathPoint point;
  std::vector<double> bandwidth;  ///< The standard deviations of a kernel.
  Selection selection;
};

/// The widest estimate that no other beats clearly. A pair's distance is the difference of their
/// cross-validated log-likelihoods, its threshold a multiple of that difference's standard error,
/// and there is no penalty.
PathChoice choose_on_path(const Members& members, const NormalComponent& component,
                          std::span<const Bounds> bounds, double rows);

}  // namespace lepski::inline direct
