#include "field/tabulate.hpp"

#include <algorithm>
#include <numbers>

#include "base/separable.hpp"
#include "field/pieces.hpp"

namespace lepski::inline field {

std::vector<double> node_points(const Lattice& lattice, std::size_t begin, std::size_t end) {
  std::vector<double> points((end - begin) * lattice.dimension);
  const std::size_t last = lattice.dimension - 1;
  for (std::size_t node = begin, k = 0; node < end;) {
    const Coordinates start = node_position(lattice, node);
    const std::size_t run = std::min(end - node, lattice.shape[last] - node % lattice.shape[last]);
    for (std::size_t i = 0; i < run; ++i) {
      for (std::size_t j = 0; j <= last; ++j)
        points[k++] = start[j] + static_cast<double>(i) * lattice.steps[last][j];
    }
    node += run;
  }
  return points;
}

// The inverse of the filter (1, 4, 1) / 6 is one recursion in each direction.
Patch interpolating_patch(const Lattice& lattice, std::vector<double> values) {
  constexpr double pole = std::numbers::sqrt3 - 2.0;
  for (std::size_t axis = 0; axis < lattice.dimension; ++axis) {
    const AxisView view(lattice.shape, axis);
    const std::size_t size = view.length * view.inner;
    for (std::size_t outer = 0; outer < view.outer; ++outer) {
      double* block = values.data() + outer * size;
      for (std::size_t k = view.inner; k < size; ++k) block[k] += pole * block[k - view.inner];
      for (std::size_t k = size - view.inner; k < size; ++k) block[k] /= 1.0 - pole * pole;
      for (std::size_t k = size - view.inner; k-- > 0;) block[k] += pole * block[k + view.inner];
    }
    for (double& value : values) value *= -6.0 * pole;
  }
  return {lattice, std::move(values), {}};
}

}  // namespace lepski::inline field
