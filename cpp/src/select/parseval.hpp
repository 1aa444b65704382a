// Lepski's global L2 rule, computed from the power spectrum with no inverse transform.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "base/simd.hpp"
#include "lepski/lattice.hpp"
#include "lepski/options.hpp"
#include "lepski/selection.hpp"
#include "select/candidates.hpp"
#include "select/filter.hpp"

namespace lepski::inline select {

/// Let a pair's filters differ by dF, and put V = (2 pi)^-d int |dF|^2 gain and
/// Q = (2 pi)^-d int |dF|^4 gain^2. The distance is the squared L2 norm of the estimates'
/// difference. With R = ||p_Z||^2,
///
///   x         = 1 + growth ln(Q_eta / Q_coarsest) + separation [ln(Q_eta / Q_h)]_+,
///   threshold = (variance V + deviation sqrt(2 R Q x) + bernstein 2 R x Q / V) / n,
///   penalty   = penalty V_h / n.
///
/// In a join, Q_h is that of the join. The Bernstein term covers noise that leaves all the variance
/// in a few frequencies, where the distance has an exponential tail.
struct ParsevalConstants {
  double variance = 1.0;
  double deviation = 1.0;
  double bernstein = 1.0;
  double growth = 0.5;
  double penalty = 1.0;
  double separation = 0.0;
};

/// That threshold, with every integral replaced by its plain sum over a lattice's frequencies.
class PairThreshold {
 public:
  PairThreshold(const ParsevalConstants& constants, const Lattice& lattice, double roughness,
                double size);

  /// x, from the two candidates' `fineness`.
  [[nodiscard]] LEPSKI_INLINE double level(double of_h, double of_eta) const {
    return 1.0 + growth_ * of_eta + separation_ * (of_eta > of_h ? of_eta - of_h : 0.0);
  }

  LEPSKI_INLINE double operator()(double v, double q, double x) const {
    // Cancellation can leave either sum a little below zero.
    v = v > 1e-200 ? v : 1e-200;
    q = q > 0.0 ? q : 0.0;
    return variance_ * v + deviation_ * std::sqrt(q * x) + bernstein_ * x * q / v;
  }

 private:
  double variance_, deviation_, bernstein_, growth_, separation_;
};

/// ln(Q / Q_coarsest) for each candidate, from its own Q; 0 for the zero filter.
std::vector<double> fineness(std::vector<double> fourths);

/// Both spectra are laid out as the lattice's half spectrum. To select for the derivative of order
/// a, multiply both by |t^a|^2.
struct PowerSpectrum {
  Lattice lattice;                ///< Bandwidth j acts along steps[j], in the data's units.
  std::span<const double> power;  ///< |unsmoothed estimate of F[f]|^2.
  std::span<const double> gain;   ///< n times that estimate's variance; empty for all ones.
  double size = 0.0;              ///< n.
  double roughness = 0.0;         ///< ||p_Z||_2^2.
};

/// An axis's last candidate may be infinite, which is the zero filter. The cost grows with the
/// number of pairs: (H (H + 1) / 2)^d for joins of H bandwidths an axis, and H^2d for convolutions.
Selection select_by_parseval(const PowerSpectrum& spectrum, const Filter& kernel,
                             const Candidates& candidates, Family family = Family::join,
                             const ParsevalConstants& constants = {});

}  // namespace lepski::inline select
