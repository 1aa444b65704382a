// The empirical characteristic function on a lattice, by a non-uniform FFT: spread by cubic
// B-splines, transform, and divide by the spline's transform sinc(t / 2)^4. Every linear estimate
// is a filter on it.
#pragma once

#include <span>
#include <vector>

#include "base/fft.hpp"
#include "lepski/field.hpp"
#include "lepski/lattice.hpp"
#include "lepski/sample.hpp"
#include "noise/inverse.hpp"

namespace lepski::inline grid {

/// Spreads `amounts`, one for each point, onto the nodes by cubic B-splines. Indices wrap, so
/// points outside the lattice fold back into it.
std::vector<double> spread(const WeightedPoints& data, std::span<const double> amounts,
                           const Lattice& lattice);

/// The same for every group's `weights` or `squared_weights`, whatever its noise.
std::vector<double> spread(const Sample& sample, std::vector<double> WeightedPoints::* amounts,
                           const Lattice& lattice);

/// E spectrum = transfer F[f], and its variance is at most 1 / size at every frequency. F[f] is
/// taken about the lattice's origin. Aliasing is near 1% of the sampling error at half the Nyquist
/// frequency and falls as the fourth power below it, so filters should end by there.
///
/// Groups with different noise are pooled as Delaigle and Meister (2008) do, into one equivalent
/// group: transfer^2 = sum_g share_g |D_g|^2.
struct Observed {
  Lattice lattice;
  Spectrum spectrum;
  Spectrum transfer;                      ///< 1 - alpha + alpha F[g](t); empty without noise.
  std::vector<double> transfer_variance;  ///< Empty unless the noise law is itself estimated.
  double size = 0.0;                      ///< The effective number of rows.
  double ridge = least_ridge;
};

Observed observe(const Sample& sample, const Lattice& lattice);

/// The ridge for the pooled noise, whose transform can vanish only if every group's can.
double pooled_ridge(const Sample& sample);

/// |transfer|^2 at one frequency, with the ridge, and safe to divide by.
inline double transfer_power(const Observed& observed, std::size_t index) {
  return std::norm(observed.transfer[index]) + observed.ridge;
}

/// A density's transform as the rows would show it: times the transfer, if there is one.
Spectrum with_noise(const Observed& observed, Spectrum spectrum);

/// The `ridge_inverse` of the transfer; empty without noise.
Spectrum inverse_transfer(const Observed& observed);

/// The unsmoothed estimate of F[f]: spectrum times `inverse_transfer`.
Spectrum deconvolved(const Observed& observed);

/// size times the variance of `deconvolved` at each frequency, with the noise law's own sampling
/// error. All ones without noise.
std::vector<double> variance_gain(const Observed& observed);

/// The spline of the function whose transform about the lattice's origin is `spectrum`.
Patch patch_from_spectrum(const Lattice& lattice, Spectrum spectrum);

}  // namespace lepski::inline grid
