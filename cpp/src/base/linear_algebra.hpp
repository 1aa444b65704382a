// Factorisations of the small symmetric matrices that describe shapes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lepski/matrix.hpp"

namespace lepski::inline base {

/// The lower triangular L with L L^T = matrix; nothing unless it is positive definite.
std::optional<Matrix> cholesky(const Matrix& matrix);

/// Of an axis's variance: less than this is lost to rounding once the other axes are given.
inline constexpr double least_variance_share = 1e-9;

/// `cholesky` in place, from the lower triangle, and never failing.
/// The variance of each axis given the earlier ones is raised to what rounding can resolve, and to
/// any entry of `least`.
void factorise_with_floor(Matrix& matrix, std::span<const double> least);

/// Overwrites `vector` with L^-1 vector.
void solve_lower(const Matrix& lower, std::span<double> vector);

/// Overwrites `vector` with (L L^T)^-1 vector.
void solve_cholesky(const Matrix& lower, std::span<double> vector);

/// The log-determinant of L L^T.
double log_determinant(std::span<const double> lower, std::size_t size);
inline double log_determinant(const Matrix& lower) {
  return log_determinant(lower.values, lower.size);
}

/// L L^T, for a row-major lower triangular L of `size` rows.
Matrix square_of(std::span<const double> lower, std::size_t size);

/// The Cholesky factor of the rows and columns `axes` of L L^T. It never forms that square, so thin
/// shapes keep their digits.
Matrix factor_for_axes(std::span<const double> lower, std::size_t size,
                       std::span<const std::size_t> axes);

bool is_diagonal(const Matrix& matrix);
double row_norm(const Matrix& matrix, std::size_t row);

struct Eigensystem {
  std::vector<double> values;  ///< Largest first.
  Matrix vectors;              ///< One unit vector to a row.
};

Eigensystem symmetric_eigensystem(Matrix matrix);

/// The map onto a covariance's principal axes, each scaled to unit variance.
Matrix whitening(const Eigensystem& covariance);

}  // namespace lepski::inline base
