// Evaluates a Student mixture in any dimension.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "base/lanes.hpp"
#include "base/simd.hpp"
#include "base/unrolled.hpp"
#include "lepski/field.hpp"

namespace lepski::inline field {

/// The most that a mixture's degrees of freedom and its dimension may add up to.
inline constexpr double most_degrees = 340.0;

/// The least degrees of freedom, from `wanted` up, whose density needs no square root.
inline double whole_power_degrees(double wanted, std::size_t dimension) {
  const auto axes = static_cast<double>(dimension);
  return 2.0 * std::ceil(0.5 * (wanted + axes)) - axes;
}

/// log of the peak of a Student density whose scale matrix is the identity.
double student_log_peak(double degrees, std::size_t dimension);

/// A mixture made ready for queries. Its degrees of freedom nu are a whole number, or infinite for
/// normal components.
///
/// At Mahalanobis distance q a component adds peak (1 + q / nu)^-p, with p = (nu + d) / 2. The p-th
/// root of that, its "closeness", takes one division and stays in range however far the point is.
/// So sums need no logarithm or exponential for each component. A normal component adds
/// exp(1 - 1 / closeness).
class StudentSum {
 public:
  StudentSum(const StudentMixture& mixture, std::size_t dimension);

  /// At row-major points. Finite at every finite point.
  void log_values(std::span<const double> points, std::span<double> logs) const;
  void add_values(std::span<const double> points, std::span<double> sums) const;

  /// Roughly the nanoseconds that a point takes.
  [[nodiscard]] std::size_t cost() const { return 1 + coefficients_.size() / 24; }

  [[nodiscard]] std::size_t size() const { return coefficients_.size() / stride_; }
  [[nodiscard]] std::size_t dimension() const { return dimension_; }
  [[nodiscard]] bool is_normal() const { return twice_power_ == 0; }
  [[nodiscard]] double power() const { return 0.5 * twice_power_; }

  /// The mixture's logarithm, from the largest closeness and the sum of what `raise` gives.
  LEPSKI_INLINE void log_value(const Lanes& closest, const Lanes& total, Lanes& logs) const {
    const double log_unit = log_unit_;
    const double exponent = power();
    if (is_normal()) {
      LEPSKI_EACH_LANE(i) logs[i] = log_unit + 1.0 - 1.0 / closest[i] + simd_log(total[i]);
    } else {
      LEPSKI_EACH_LANE(i) logs[i] = log_unit + exponent * simd_log(closest[i]) + simd_log(total[i]);
    }
  }

  /// Closeness times this is 1 / (1 + q / nu).
  [[nodiscard]] double remoteness(std::size_t component) const {
    return coefficients_[component * stride_];
  }

  /// At a block of points, which has an entry for each of the `axes`: see `with_constant`.
  LEPSKI_INLINE void closeness(auto axes, std::size_t component, const Lanes* block,
                               Lanes& result) const {
    const double* next = &coefficients_[component * stride_];
    Lanes sum;
    LEPSKI_EACH_LANE(i) sum[i] = *next;
    each_below(axes, [&](auto j) LEPSKI_INLINE_LAMBDA {
      const double* row = next + 1 + j * (j + 3) / 2;
      Lanes z;
      LEPSKI_EACH_LANE(i) z[i] = row[0] + row[j + 1] * block[j][i];
      each_below(j, [&](auto k) LEPSKI_INLINE_LAMBDA {
        LEPSKI_EACH_LANE(i) z[i] += row[k + 1] * block[k][i];
      });
      LEPSKI_EACH_LANE(i) sum[i] += z[i] * z[i];
    });
    LEPSKI_EACH_LANE(i) result[i] = 1.0 / (sum[i] < 1e300 ? sum[i] : 1e300);
  }

  /// What a component adds, over what one of the greater closeness 1 / unit does; at least 1e-100.
  LEPSKI_INLINE void raise(const Lanes& closeness, const Lanes& unit, Lanes& result) const {
    if (is_normal()) {
      LEPSKI_EACH_LANE(i) {
        const double exponent = unit[i] - 1.0 / closeness[i];
        result[i] = simd_exp(exponent > -230.0 ? exponent : -230.0);
      }
      return;
    }
    const double least = least_ratio_;
    Lanes ratio;
    Lanes value;
    LEPSKI_EACH_LANE(i) {
      const double product = closeness[i] * unit[i];
      value[i] = ratio[i] = product > least ? product : least;
    }
    for (unsigned bit = std::bit_floor(twice_power_) / 2; bit > 1; bit /= 2) {
      LEPSKI_EACH_LANE(i) value[i] *= value[i];
      if ((twice_power_ & bit) != 0) LEPSKI_EACH_LANE(i) value[i] *= ratio[i];
    }
    if (twice_power_ % 2 == 1) LEPSKI_EACH_LANE(i) value[i] *= std::sqrt(ratio[i]);
    LEPSKI_EACH_LANE(i) result[i] = value[i];
  }

 private:
  std::size_t dimension_, stride_;
  unsigned twice_power_;
  double least_ratio_, log_unit_;
  /// For each component: its remoteness r, and then for each axis an offset and a row of the lower
  /// triangular map that takes x to z, where 1 / closeness = r + |z|^2.
  std::vector<double> coefficients_;
};

}  // namespace lepski::inline field
