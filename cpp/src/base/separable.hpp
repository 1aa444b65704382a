// Operations on row-major arrays that act on one axis at a time.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "lepski/lattice.hpp"

namespace lepski::inline base {

/// One vector for each axis. An empty one stands for all ones.
using AxisFactors = std::array<std::vector<double>, max_lattice_dimension>;

/// An array seen as outer x length x inner, with `axis` in the middle.
struct AxisView {
  std::size_t outer = 1, length = 1, inner = 1;

  AxisView(const Shape& shape, std::size_t axis) : length(shape[axis]) {
    for (std::size_t j = 0; j < axis; ++j) outer *= shape[j];
    for (std::size_t j = axis + 1; j < shape.size(); ++j) inner *= shape[j];
  }
};

/// Multiplies each entry by the factor of its index along `axis`.
template <typename Value, typename Factor>
void multiply_along(std::vector<Value>& values, const Shape& shape, std::size_t axis,
                    const std::vector<Factor>& factors) {
  const AxisView view(shape, axis);
  for (std::size_t outer = 0; outer < view.outer; ++outer) {
    Value* block = values.data() + outer * view.length * view.inner;
    if (view.inner == 1) {
      for (std::size_t k = 0; k < view.length; ++k) block[k] *= factors[k];
      continue;
    }
    for (std::size_t k = 0; k < view.length; ++k) {
      const Factor scale = factors[k];
      for (std::size_t i = 0; i < view.inner; ++i) block[k * view.inner + i] *= scale;
    }
  }
}

/// values[i, j, k] *= factors[0][i] factors[1][j] factors[2][k].
template <typename Value>
void multiply_separable(std::vector<Value>& values, const Shape& shape,
                        const AxisFactors& factors) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!factors[axis].empty()) multiply_along(values, shape, axis, factors[axis]);
  }
}

}  // namespace lepski::inline base
