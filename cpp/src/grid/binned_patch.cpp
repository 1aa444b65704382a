#include "grid/binned_patch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/separable.hpp"

namespace lepski::inline grid {
namespace {

constexpr std::size_t reach = 3;
using Stencil = std::array<double, 2 * reach + 1>;

/// 1 - d^2 / 3 + 31 d^4 / 360 in the second difference d^2, which inverts two cubic B-splines to
/// fourth order. As a polynomial in d^2 it has no real root, so steep tails stay positive.
constexpr double fourth = 31.0 / 360;
constexpr Stencil unblur{
    0.0,    fourth, -1.0 / 3 - 4 * fourth, 1.0 + 2.0 / 3 + 6 * fourth, -1.0 / 3 - 4 * fourth,
    fourth, 0.0};

/// The central first difference of sixth order.
constexpr Stencil slope{-1.0 / 60, 3.0 / 20, -3.0 / 4, 0.0, 3.0 / 4, -3.0 / 20, 1.0 / 60};

/// Lattices wrap. Their open ends are empty, so only a periodic axis notices.
std::vector<double> convolved(const std::vector<double>& values, const Shape& shape,
                              std::size_t axis, const Stencil& stencil) {
  const AxisView view(shape, axis);
  const std::size_t span = view.length * view.inner;
  const std::size_t margin = reach * view.inner;
  std::vector<double> result(values.size());
  std::vector<double> padded(span + 2 * margin);
  for (std::size_t outer = 0; outer < view.outer; ++outer) {
    const double* in = &values[outer * span];
    std::copy_n(in + span - margin, margin, padded.data());
    std::copy_n(in, span, &padded[margin]);
    std::copy_n(in, margin, &padded[margin + span]);
    double* out = &result[outer * span];
#pragma omp simd
    for (std::size_t i = 0; i < span; ++i) {
      double sum = 0.0;
#pragma GCC unroll 7
      for (std::size_t tap = 0; tap < stencil.size(); ++tap)
        sum += stencil[tap] * padded[i + tap * view.inner];
      out[i] = sum;
    }
  }
  return result;
}

/// Fills the nodes past each boundary b by odd reflection, f(b - x) = 2 f(b) - f(b + x), which
/// keeps the slope. f(b) is extrapolated linearly from the last two nodes.
void extend_past_boundaries(std::vector<double>& values, const BinnedGrid& grid) {
  for (std::size_t axis = 0; axis < grid.lattice.dimension; ++axis) {
    const Support& support = grid.support[axis];
    const AxisView view(grid.lattice.shape, axis);
    for (std::size_t k = 0; k < view.length; ++k) {
      if (k >= support.begin && k < support.end) continue;
      const std::size_t image = mirrored(support, k);
      const std::size_t edge = k < support.begin ? support.begin : support.end - 1;
      const std::size_t next = k < support.begin ? edge + 1 : edge - 1;
      for (std::size_t outer = 0; outer < view.outer; ++outer) {
        double* block = &values[outer * view.length * view.inner];
        for (std::size_t i = 0; i < view.inner; ++i) {
          const auto at = [&](std::size_t node) { return block[node * view.inner + i]; };
          block[k * view.inner + i] = 3.0 * at(edge) - at(next) - at(image);
        }
      }
    }
  }
}

/// Ones on the support, falling smoothly to zero over the outer half of any open padding.
AxisFactors fade(const BinnedGrid& grid) {
  AxisFactors factors;
  for (std::size_t axis = 0; axis < grid.lattice.dimension; ++axis) {
    if (grid.frame.limits[axis].periodic) continue;
    const Support& support = grid.support[axis];
    const auto length = static_cast<double>(grid.lattice.shape[axis]);
    const double run = 0.5 * grid.frame.padding[axis] / grid.cell[axis];
    factors[axis].resize(grid.lattice.shape[axis]);
    for (std::size_t k = support.begin; k < support.end; ++k) {
      const double place = static_cast<double>(k) + 0.5;
      const double through = std::min({support.boundary_below ? 1.0 : place / run,
                                       support.boundary_above ? 1.0 : (length - place) / run, 1.0});
      factors[axis][k] = through * through * (3.0 - 2.0 * through);
    }
  }
  return factors;
}

std::vector<double> differentiated(const std::vector<double>& values, const BinnedGrid& grid,
                                   std::size_t data_axis) {
  const Basis duals = grid.lattice.duals();
  std::vector<double> result(values.size());
  for (std::size_t axis = 0; axis < grid.lattice.dimension; ++axis) {
    const double rate = duals[axis][data_axis];
    if (rate == 0.0) continue;
    const std::vector<double> along = convolved(values, grid.lattice.shape, axis, slope);
    for (std::size_t i = 0; i < result.size(); ++i) result[i] += rate * along[i];
  }
  return result;
}

}  // namespace

std::vector<double> sharpened(std::vector<double> masses, const BinnedGrid& grid) {
  const Shape& shape = grid.lattice.shape;
  const AxisFactors fading = fade(grid);
  multiply_separable(masses, shape, fading);
  extend_past_boundaries(masses, grid);
  std::vector<double> sharp = convolved(masses, shape, 0, unblur);
  for (std::size_t axis = 1; axis < grid.lattice.dimension; ++axis) {
    sharp = convolved(sharp, shape, axis, unblur);
  }
  for (std::size_t i = 0; i < sharp.size(); ++i) {
    // The upper limit keeps a faded end from taking up its neighbours' mass.
    sharp[i] = std::clamp(sharp[i], 0.1 * std::abs(masses[i]), 4.0 * std::abs(masses[i]));
  }
  AxisFactors inside = fading;
  for (std::vector<double>& factors : inside) {
    for (double& factor : factors) factor = factor > 0.0 ? 1.0 : 0.0;
  }
  multiply_separable(sharp, shape, inside);
  normalise_masses(sharp);
  return sharp;
}

Patch to_patch(std::vector<double> coefficients, const BinnedGrid& grid, double mass,
               std::span<const int> order) {
  const double scale = mass / grid.lattice.cell_volume();
  for (double& value : coefficients) value *= scale;
  extend_past_boundaries(coefficients, grid);
  if (order.empty()) {
    for (double& value : coefficients) value = std::max(value, 0.0);
  }
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    for (int times = 0; times < order[axis]; ++times) {
      coefficients = differentiated(coefficients, grid, axis);
      extend_past_boundaries(coefficients, grid);
    }
  }
  return {.lattice = grid.lattice,
          .coefficients = std::move(coefficients),
          .limits = grid.frame.limits};
}

}  // namespace lepski::inline grid
