// The mass and moments of a field's pieces, one piece at a time.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/separable.hpp"
#include "lepski/field.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline field {

/// The index of the lattice's centre.
Coordinates middle_index(const Lattice& lattice);

/// The indices and the position of the node at a row-major offset.
Shape node_index(const Lattice& lattice, std::size_t node);
Coordinates node_position(const Lattice& lattice, std::size_t node);

/// The mass of each node's B-spline, after any cut.
std::vector<double> node_masses(const Patch& patch, const Field& field);

/// The sum of the outer products of the lattice's steps.
Matrix cell_shape(const Lattice& lattice);

/// The Cholesky factor with the axes taken in `order`, or as they are if that is empty.
Matrix ordered_factor(const Matrix& shape, std::span<const std::size_t> order);

/// In cells from the lattice's centre, where even a rotated patch is a product over the axes.
/// Entry [j][k] is the integral of node k's B-spline times u_j^power, after any cut.
AxisFactors index_integrals(const Patch& patch, const Field& field, int power);

/// The covariance of a kernel of scale 1.
Matrix kernel_shape(const NormalKernels& kernels);

/// After the cut at the field's bounds.
double kernel_mass(const NormalKernels& kernels, std::size_t kernel, const Field& field);

/// Pools pieces about their running mean, so that a far origin costs no digits.
class MomentSum {
 public:
  explicit MomentSum(std::size_t dimension)
      : sum_{std::vector<double>(dimension), Matrix(dimension)} {}

  /// A piece whose covariance is `factor` times `shape`.
  void add(double weight, std::span<const double> mean, const Matrix& shape, double factor);
  void add(const Field& field);

  [[nodiscard]] Moments moments() const;

 private:
  double total_ = 0.0;
  Moments sum_;
};

}  // namespace lepski::inline field
