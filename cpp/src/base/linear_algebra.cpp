#include "base/linear_algebra.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/simd.hpp"

namespace lepski::inline base {
namespace {

/// One Jacobi rotation, which zeroes matrix(p, q).
void rotate(Matrix& matrix, Matrix& vectors, std::size_t p, std::size_t q) {
  const double angle = 0.5 * std::atan2(2.0 * matrix(p, q), matrix(p, p) - matrix(q, q));
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const auto turn = [&](double& first, double& second) {
    const double turned = cosine * first + sine * second;
    second = cosine * second - sine * first;
    first = turned;
  };
  for (std::size_t k = 0; k < matrix.size; ++k) turn(matrix(p, k), matrix(q, k));
  for (std::size_t k = 0; k < matrix.size; ++k) turn(matrix(k, p), matrix(k, q));
  for (std::size_t k = 0; k < matrix.size; ++k) turn(vectors(p, k), vectors(q, k));
}

}  // namespace

namespace {

/// Turns the upper triangle into L^T, row by row, so that the inner loop runs along memory.
LEPSKI_CLONES bool factorise_upper(Matrix& upper) {
  const std::size_t size = upper.size;
  for (std::size_t i = 0; i < size; ++i) {
    double* row = &upper.values[i * size];
    for (std::size_t k = 0; k < i; ++k) {
      const double* earlier = &upper.values[k * size];
      const double factor = earlier[i];
#pragma omp simd
      for (std::size_t j = i; j < size; ++j) row[j] -= factor * earlier[j];
    }
    if (!(row[i] > 0.0)) return false;
    const double scale = 1.0 / std::sqrt(row[i]);
#pragma omp simd
    for (std::size_t j = i; j < size; ++j) row[j] *= scale;
  }
  return true;
}

}  // namespace

std::optional<Matrix> cholesky(const Matrix& matrix) {
  Matrix lower(matrix.size);
  for (std::size_t i = 0; i < matrix.size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) lower(j, i) = matrix(i, j);
  }
  if (!factorise_upper(lower)) return std::nullopt;
  for (std::size_t i = 0; i < matrix.size; ++i) {
    for (std::size_t j = 0; j < i; ++j) std::swap(lower(i, j), lower(j, i));
  }
  return lower;
}

void factorise_with_floor(Matrix& matrix, std::span<const double> least) {
  for (std::size_t j = 0; j < matrix.size; ++j) {
    const double floor =
        std::max({least.empty() ? 0.0 : least[j], least_variance_share * matrix(j, j), 1e-300});
    for (std::size_t k = 0; k <= j; ++k) {
      double rest = matrix(j, k);
      for (std::size_t m = 0; m < k; ++m) rest -= matrix(j, m) * matrix(k, m);
      matrix(k, j) = 0.0;
      matrix(j, k) = k < j ? rest / matrix(k, k) : std::sqrt(std::max(rest, floor));
    }
  }
}

void solve_lower(const Matrix& lower, std::span<double> vector) {
  for (std::size_t i = 0; i < lower.size; ++i) {
    for (std::size_t k = 0; k < i; ++k) vector[i] -= lower(i, k) * vector[k];
    vector[i] /= lower(i, i);
  }
}

void solve_cholesky(const Matrix& lower, std::span<double> vector) {
  solve_lower(lower, vector);
  for (std::size_t i = lower.size; i-- > 0;) {
    vector[i] /= lower(i, i);
    for (std::size_t k = 0; k < i; ++k) vector[k] -= lower(i, k) * vector[i];
  }
}

double log_determinant(std::span<const double> lower, std::size_t size) {
  double sum = 0.0;
  double product = 1.0;
  for (std::size_t i = 0; i < size; ++i) {
    product *= lower[i * size + i];
    if (product < 1e-100 || product > 1e100) sum += std::log(std::exchange(product, 1.0));
  }
  return 2.0 * (sum + std::log(product));
}

Matrix square_of(std::span<const double> lower, std::size_t size) {
  Matrix square(size);
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      const auto row = lower.subspan(k * size, k + 1);
      square(j, k) = square(k, j) =
          std::inner_product(row.begin(), row.end(), &lower[j * size], 0.0);
    }
  }
  return square;
}

// Modified Gram-Schmidt on the rows.
Matrix factor_for_axes(std::span<const double> lower, std::size_t size,
                       std::span<const std::size_t> axes) {
  Matrix factor(axes.size());
  std::vector<double> basis(axes.size() * size);
  for (std::size_t j = 0; j < axes.size(); ++j) {
    double* row = &basis[j * size];
    std::copy_n(&lower[axes[j] * size], axes[j] + 1, row);
    for (std::size_t k = 0; k < j; ++k) {
      const double along = factor(j, k) =
          std::inner_product(row, row + size, &basis[k * size], 0.0);
      for (std::size_t m = 0; m < size; ++m) row[m] -= along * basis[k * size + m];
    }
    factor(j, j) = std::max(std::sqrt(std::inner_product(row, row + size, row, 0.0)), 1e-150);
    for (std::size_t m = 0; m < size; ++m) row[m] /= factor(j, j);
  }
  return factor;
}

Eigensystem symmetric_eigensystem(Matrix matrix) {
  constexpr int max_sweeps = 50;
  const std::size_t size = matrix.size;
  Matrix vectors(size, 1.0);
  bool rotated = true;
  for (int sweep = 0; rotated && sweep < max_sweeps; ++sweep) {
    rotated = false;
    for (std::size_t p = 0; p < size; ++p) {
      for (std::size_t q = p + 1; q < size; ++q) {
        const double scale = std::sqrt(std::abs(matrix(p, p))) * std::sqrt(std::abs(matrix(q, q)));
        if (!(std::abs(matrix(p, q)) > 1e-15 * scale)) continue;
        rotate(matrix, vectors, p, q);
        rotated = true;
      }
    }
  }
  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return matrix(i, i); });
  Eigensystem result{.values = {}, .vectors = Matrix(size)};
  for (std::size_t i = 0; i < size; ++i) {
    result.values.push_back(matrix(order[i], order[i]));
    for (std::size_t k = 0; k < size; ++k) result.vectors(i, k) = vectors(order[i], k);
  }
  return result;
}

Matrix whitening(const Eigensystem& covariance) {
  Matrix map = covariance.vectors;
  for (std::size_t j = 0; j < map.size; ++j) {
    for (std::size_t k = 0; k < map.size; ++k) map(j, k) /= std::sqrt(covariance.values[j]);
  }
  return map;
}

double row_norm(const Matrix& matrix, std::size_t row) {
  double square = 0.0;
  for (std::size_t column = 0; column < matrix.size; ++column)
    square += matrix(row, column) * matrix(row, column);
  return std::sqrt(square);
}

bool is_diagonal(const Matrix& matrix) {
  for (std::size_t row = 0; row < matrix.size; ++row) {
    for (std::size_t column = 0; column < matrix.size; ++column) {
      if (row != column && matrix(row, column) != 0.0) return false;
    }
  }
  return true;
}

}  // namespace lepski::inline base
