// The B-spline prefilter (Unser, Aldroubi and Eden 1991). With z = sqrt(3) - 2, the inverse of
// (1, 4, 1) / 6 is -6 z times two recursions: c[k] += z c[k - 1] upwards, then c[k] += z c[k + 1]
// downwards.
#include "grid/interpolation.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "base/separable.hpp"

namespace lepski::inline grid {

namespace {

constexpr double pole = std::numbers::sqrt3 - 2.0;

/// pole^28 is below a double's precision.
constexpr std::size_t memory = 28;

/// Starts a recursion at node `first` of periodic lines, from the nodes that lie `back`, 2 `back`
/// and so on before it. `sums` is scratch space, with an entry for each line.
void start_periodic(double* block, const AxisView& view, std::size_t first, std::size_t back,
                    std::vector<double>& sums) {
  std::copy_n(block + first * view.inner, view.inner, sums.begin());
  double weight = pole;
  for (std::size_t k = 1, node = first; k <= memory; ++k, weight *= pole) {
    node += back;
    if (node >= view.length) node -= view.length;
    for (std::size_t i = 0; i < view.inner; ++i) sums[i] += weight * block[node * view.inner + i];
  }
  std::ranges::copy(sums, block + first * view.inner);
}

}  // namespace

Patch interpolating_patch(const Lattice& lattice, std::vector<double> values, Ends ends) {
  for (std::size_t axis = 0; axis < lattice.dimension; ++axis) {
    const AxisView view(lattice.shape, axis);
    const std::size_t size = view.length * view.inner;
    std::vector<double> sums(view.inner);
    for (std::size_t outer = 0; outer < view.outer; ++outer) {
      double* block = values.data() + outer * size;
      if (ends == Ends::periodic) start_periodic(block, view, 0, view.length - 1, sums);
      for (std::size_t k = view.inner; k < size; ++k) block[k] += pole * block[k - view.inner];
      if (ends == Ends::periodic) {
        start_periodic(block, view, view.length - 1, 1, sums);
      } else {
        for (std::size_t k = size - view.inner; k < size; ++k) block[k] /= 1.0 - pole * pole;
      }
      for (std::size_t k = size - view.inner; k-- > 0;) block[k] += pole * block[k + view.inner];
    }
    for (double& value : values) value *= -6.0 * pole;
  }
  return {.lattice = lattice, .coefficients = std::move(values)};
}

std::vector<double> node_values(const Patch& patch) {
  std::vector<double> values = patch.coefficients;
  for (std::size_t axis = 0; axis < patch.lattice.dimension; ++axis) {
    const std::vector<double> source = values;
    const AxisView view(patch.lattice.shape, axis);
    for (std::size_t line = 0; line < view.outer * view.length; ++line) {
      const std::size_t k = line % view.length;
      const std::size_t before = k == 0 ? line + view.length - 1 : line - 1;
      const std::size_t after = k + 1 == view.length ? line - k : line + 1;
      for (std::size_t i = 0; i < view.inner; ++i) {
        values[line * view.inner + i] =
            (source[before * view.inner + i] + source[after * view.inner + i] +
             4.0 * source[line * view.inner + i]) /
            6;
      }
    }
  }
  return values;
}

}  // namespace lepski::inline grid
