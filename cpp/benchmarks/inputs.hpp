// Seeded inputs for the benchmarks.
#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include "lepski/lattice.hpp"
#include "select/candidates.hpp"

namespace lepski::benchmarks {

/// Row-major draws from 0.7 N(0, I) + 0.3 N(2, I/4), the law that benchmarks/speed.py uses.
inline std::vector<double> mixture(std::size_t rows, std::size_t dimension) {
  std::mt19937_64 random(0);
  std::normal_distribution<double> normal;
  std::bernoulli_distribution in_narrow(0.3);
  std::vector<double> values;
  values.reserve(rows * dimension);
  for (std::size_t i = 0; i < rows; ++i) {
    const bool narrow = in_narrow(random);
    for (std::size_t j = 0; j < dimension; ++j) {
      values.push_back(narrow ? 2.0 + 0.5 * normal(random) : normal(random));
    }
  }
  return values;
}

/// `nodes` an axis over [-8, 8).
inline Lattice box(std::size_t dimension, std::size_t nodes) {
  Lattice lattice;
  lattice.dimension = dimension;
  for (std::size_t j = 0; j < dimension; ++j) {
    lattice.shape[j] = nodes;
    lattice.origin[j] = -8.0;
    lattice.steps[j][j] = 16.0 / static_cast<double>(nodes);
  }
  return lattice;
}

/// `levels` bandwidths an axis, in equal ratios from `finest` to 2.
inline Candidates bandwidth_grid(std::size_t dimension, std::size_t levels, double finest) {
  std::vector<double> axis;
  for (std::size_t k = 0; k < levels; ++k) {
    const double height = static_cast<double>(k) / static_cast<double>(levels - 1);
    axis.push_back(finest * std::pow(2.0 / finest, height));
  }
  return {.axes = std::vector(dimension, axis)};
}

}  // namespace lepski::benchmarks
