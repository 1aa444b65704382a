// How an estimate is stored: a sum of local pieces, each at the resolution that it needs.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "lepski/bounds.hpp"
#include "lepski/lattice.hpp"
#include "lepski/matrix.hpp"
#include "lepski/transform.hpp"

namespace lepski {

/// A cubic B-spline: sum_k coefficients[k] prod_j B(index_j(x) - k_j), in units of density, and
/// zero past the reach of its nodes.
struct Patch {
  Lattice lattice;
  std::vector<double> coefficients;
  /// In the data's units, and finite only on an aligned lattice. The patch is zero outside these
  /// limits. On a periodic axis the lattice spans exactly one period, and indices wrap.
  std::array<Bounds, max_lattice_dimension> limits{};
};

/// Normal densities of one shape: kernel i has covariance scales[i]^2 factor factor^T.
struct NormalKernels {
  /// Lower triangular. It couples no axis whose bounds cut off more than a trace of the mass, and
  /// is diagonal if any axis is periodic.
  Matrix factor;
  std::vector<double> centres;  ///< Row-major.
  std::vector<double> weights;  ///< Masses before any cut at the field's bounds.
  std::vector<double> scales;
  bool floor = false;  ///< Only there to keep the logarithm finite, so it makes no modes.
};

/// A mixture of multivariate Student densities with one number of degrees of freedom.
struct StudentMixture {
  double degrees = 1.0;  ///< In a field, a whole number above 2.
  std::vector<double> weights;
  std::vector<double> centres;  ///< Row-major.
  /// For each component, the row-major lower triangular L whose L L^T is its scale matrix.
  std::vector<double> factors;
};

/// The sum of its pieces inside `bounds`, and zero outside. Queries wrap on periodic axes. A
/// rotated patch is never cut, so its mass must lie inside the bounds. In a density no coefficient
/// or weight is negative.
struct Field {
  std::size_t dimension = 1;
  std::vector<Patch> patches;
  std::vector<NormalKernels> kernels;
  std::vector<Bounds> bounds;              ///< One for each axis, or empty.
  std::vector<StudentMixture> mixtures{};  ///< They wrap on periods, and take no other bounds.
};

/// The law of x, where the point z with z_j = transforms[j](x_j) has the density `latent`. Off the
/// jumps its density is latent(z) prod_j dz_j/dx_j. A period maps onto itself or the line.
struct TransformedField {
  std::vector<Transform> transforms;  ///< One for each axis.
  Field latent;
};

}  // namespace lepski
