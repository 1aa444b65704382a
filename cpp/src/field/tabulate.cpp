#include "field/tabulate.hpp"

#include <algorithm>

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

}  // namespace lepski::inline field
