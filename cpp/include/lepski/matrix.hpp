// A small dense matrix, for covariances and frames.
#pragma once

#include <cstddef>
#include <vector>

namespace lepski {

/// Square and row-major.
struct Matrix {
  std::size_t size = 0;
  std::vector<double> values;

  Matrix() = default;
  explicit Matrix(std::size_t order, double diagonal = 0.0) : size(order), values(order * order) {
    for (std::size_t i = 0; i < order; ++i) values[i * order + i] = diagonal;
  }

  double& operator()(std::size_t row, std::size_t column) { return values[row * size + column]; }
  double operator()(std::size_t row, std::size_t column) const {
    return values[row * size + column];
  }
};

}  // namespace lepski
