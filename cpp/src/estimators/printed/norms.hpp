// The L_p norms, over all of space, that the printed global rule takes of kernel estimates.
#pragma once

#include <memory>
#include <span>

#include "lepski/direct_sum.hpp"

namespace lepski::inline printed {

/// The norms that involve the estimate at one bandwidth vector eta.
class Norms {
 public:
  Norms() = default;
  virtual ~Norms() = default;
  Norms(const Norms&) = delete;
  Norms& operator=(const Norms&) = delete;
  Norms(Norms&&) = delete;
  Norms& operator=(Norms&&) = delete;

  /// Of the estimate itself.
  virtual double estimate() = 0;

  /// Of (m^-2 sum_i K_eta(T_i - t)^2)^(1/2).
  virtual double deviation() = 0;

  /// Of K_h * estimate - estimate.
  virtual double distance(std::span<const double> h) = 0;

  /// Whether these are Monte Carlo integrals, good to some percent, and not sums over a lattice.
  [[nodiscard]] virtual bool sampled() const = 0;
};

/// `sum` holds noise-free rows and must outlive the result. No h will exceed `widest` on any axis.
std::unique_ptr<Norms> make_norms(const DirectSum& sum, std::span<const double> eta,
                                  std::span<const double> widest, double p);

}  // namespace lepski::inline printed
