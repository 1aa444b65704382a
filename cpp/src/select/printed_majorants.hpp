// The grids and majorants of the two papers, as printed.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lepski/direct_sum.hpp"

namespace lepski::inline select {

/// The most bandwidth vectors that a printed rule will search.
inline constexpr std::size_t most_printed_candidates = 4096;

/// Whether ln(m) / m <= V_h <= exp(-sqrt(ln m)), and no h_j exceeds 1.
bool within_dyadic_grid(std::span<const double> bandwidth, double rows);

/// The grid H_m of Lepski (2016), Section 3.4, row-major. It may be empty. Throws
/// std::invalid_argument past `most_printed_candidates`.
std::vector<double> dyadic_grid(double rows, std::size_t dimension, bool isotropic);

/// Delta_m of Lepski (2016), Section 3.4.
class GlobalMajorant {
 public:
  GlobalMajorant(const Kernel& kernel, std::size_t dimension, double p, double rows);

  /// For p > 2, `empirical` is the L_p norm of (m^-2 sum_i K_h(T_i - t)^2)^(1/2).
  [[nodiscard]] double operator()(std::span<const double> bandwidth, double empirical) const;

  [[nodiscard]] double kernel_l1_norm() const { return l1_norm_; }

 private:
  double p_, rows_, l1_norm_, lp_norm_;
};

/// M_infinity of Lepski-Willer, Section 2.1.
double kernel_bound(const Kernel& kernel, const NoiseAssumption& assumption, double alpha);

/// U(x, h) = factor sqrt(sigma^2(x, h) / n) + floor.
struct PointwiseMajorant {
  double factor = 1.0;
  double floor = 0.0;
};

/// The U of Lepski-Willer, Section 2.1.
PointwiseMajorant printed_pointwise_majorant(const LocalRule& rule,
                                             std::span<const double> bandwidth, double rows);

}  // namespace lepski::inline select
