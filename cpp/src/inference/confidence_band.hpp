// Pointwise confidence intervals for a density.
#pragma once

#include <optional>
#include <span>

#include "inference/sparse_limits.hpp"
#include "lepski/estimate.hpp"
#include "lepski/intervals.hpp"

namespace lepski::inline inference {

/// The undersmoothed estimate of the part of the law that is not atoms, and its variance.
class ConfidenceBand {
 public:
  ConfidenceBand(const Sample& sample, const Options& options, const Estimate& estimate);

  /// `deviations` is the normal quantile of the level.
  [[nodiscard]] Intervals at(std::span<const double> points, double deviations) const;

 private:
  Lattice frame_;  ///< The estimate is made in this lattice's indices, which follow any rotation.
  Surface estimate_;
  Field variance_;
  std::optional<SparseLimits> sparse_;  ///< In one dimension.
  double size_ = 1.0, unit_variance_ = 0.0, inflation_ = 1.0;
  double factor_ = 1.0;  ///< The share that is not atoms, times the frame's Jacobian.
};

}  // namespace lepski::inline inference
