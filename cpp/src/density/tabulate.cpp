#include "density/tabulate.hpp"

#include <numbers>

#include "base/separable.hpp"

namespace lepski {

std::vector<double> node_points(const Lattice& lattice) {
  std::vector<double> points;
  points.reserve(lattice.size() * lattice.dimension);
  for (std::size_t a = 0; a < lattice.shape[0]; ++a) {
    for (std::size_t b = 0; b < lattice.shape[1]; ++b) {
      for (std::size_t c = 0; c < lattice.shape[2]; ++c) {
        const Coordinates point = lattice.position(
            {static_cast<double>(a), static_cast<double>(b), static_cast<double>(c)});
        for (std::size_t j = 0; j < lattice.dimension; ++j) points.push_back(point[j]);
      }
    }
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

}  // namespace lepski
