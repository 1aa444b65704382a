// The deconvolution kernel estimates of one sample on one lattice. At bandwidth h the transform is
// F[K](th) (it)^order spectrum(t) / transfer(t).
#pragma once

#include <span>
#include <vector>

#include "base/fft.hpp"
#include "base/separable.hpp"
#include "grid/layout.hpp"
#include "grid/observed.hpp"
#include "grid/target.hpp"
#include "lepski/field.hpp"

namespace lepski::inline grid {

/// Patches come back periodic over the layout's whole box, mirror images included.
class Smoother {
 public:
  /// `observed` lies on the layout's lattice. The target must outlive the smoother.
  Smoother(Observed observed, const LatticeLayout& layout, const Target& target);

  /// Must come before any call of `variance`. `rows` are those that were observed, and `weight` is
  /// the total that the estimate is divided by.
  void count_squares(const Sample& rows, double weight);

  [[nodiscard]] const LatticeLayout& layout() const { return layout_; }
  [[nodiscard]] double size() const { return observed_.size; }

  /// The transform of the unsmoothed estimate of the target, summed over the mirror images.
  [[nodiscard]] const Spectrum& signal() const { return signal_; }

  /// n times the variance of the unsmoothed estimate; empty for all ones.
  [[nodiscard]] std::vector<double> gain() const;

  /// An unbiased estimate of R(p_Z) = ||p_Z||_2^2, from the lower half of the frequencies.
  [[nodiscard]] double roughness() const;

  /// F[K](th) on each axis, for a lattice over the same box.
  [[nodiscard]] AxisFactors filter(std::span<const double> bandwidth, const Lattice& lattice) const;

  /// `shape` may be coarser than the layout's, if the filter still ends by half its Nyquist.
  [[nodiscard]] Patch estimate(std::span<const double> bandwidth, const Shape& shape) const;

  struct Variance {
    Patch patch;          ///< sum_i w_i^2 M_h(Z_i - x)^2 / (sum_i w_i)^2.
    double peak = 0.0;    ///< sup |M_h|.
    double energy = 0.0;  ///< ||M_h||_2^2.
  };

  /// Exact for one noise law away from the mirrors. Groups are replaced by their equivalent group,
  /// and beside a mirror p_Z is taken as level; both keep the integral.
  [[nodiscard]] Variance variance(std::span<const double> bandwidth, const Shape& shape) const;

 private:
  [[nodiscard]] double inflation_by_estimated_noise(std::span<const double> bandwidth) const;
  void add_mirror_covariance(const Spectrum& response, Patch& patch) const;

  Observed observed_;
  LatticeLayout layout_;
  const Target* target_;
  Spectrum signal_;
  Spectrum response_;  ///< The transform of the unsmoothed M, with the derivative.
  Spectrum squares_;
};

}  // namespace lepski::inline grid
