// Evaluates a set of normal kernels in any dimension.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "field/reach_index.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

/// log(exp(a) + exp(b)).
double log_sum(double a, double b);

/// Kernels made ready for queries. Points are row-major, inside the bounds, and never NaN.
class KernelSum {
 public:
  /// `kernels` must outlive this.
  KernelSum(const NormalKernels& kernels, std::span<const Bounds> bounds);

  /// Adds the value at each point to `sums`, short by at most `neglected()`.
  void add_values(std::span<const double> points, std::span<double> sums) const;

  /// The logarithm of the value, by log-sum-exp over every kernel.
  [[nodiscard]] double log_value(std::span<const double> point) const;

  [[nodiscard]] double neglected() const { return neglected_; }

  /// Roughly the nanoseconds that a point takes.
  [[nodiscard]] std::size_t cost() const;

  /// In the frame where every kernel is round, kernel i adds
  /// exp(log_peaks[i] - sharpness[i] |u - centre_i|^2).
  struct Table {
    std::size_t dimension = 1, count = 0;
    std::vector<double> centres;  ///< One axis after another.
    std::vector<double> log_peaks, sharpness;
    std::vector<ReachIndex> reach;  ///< One for each axis, or empty where every kernel is summed.
  };

 private:
  /// One axis after another.
  [[nodiscard]] std::vector<double> whitened(std::span<const double> points) const;
  [[nodiscard]] double wrapped_log_value(std::span<const double> point) const;

  const NormalKernels* kernels_;
  std::vector<Bounds> periodic_bounds_;  ///< Empty unless an axis is periodic.
  std::vector<double> middle_;
  Table table_;
  double neglected_ = 0.0;
};

}  // namespace lepski::inline field
