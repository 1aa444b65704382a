#include <cmath>
#include <utility>

#include "base/simd.hpp"
#include "base/spline.hpp"
#include "grid/observed.hpp"
#include "sample/pieces.hpp"

namespace lepski::inline grid {
namespace {

constexpr std::size_t taps = 4;
constexpr std::size_t block = 128;

/// Adds one point's outer product of spline weights, starting at its first node.
template <std::size_t Axes>
LEPSKI_INLINE void deposit(double* node, const std::size_t* strides, double amount,
                           const std::array<double, taps>* weights) {
  if constexpr (Axes == 1) {
#pragma omp simd
    for (std::size_t k = 0; k < taps; ++k) node[k] += amount * weights[0][k];
  } else {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < taps; ++k) {
      deposit<Axes - 1>(node + k * strides[0], strides + 1, amount * weights[0][k], weights + 1);
    }
  }
}

/// `padded` has three extra nodes on each axis, so that no tap needs a wrap of its own.
template <std::size_t D>
LEPSKI_INLINE void spread_in(const double* points, std::span<const double> amounts,
                             const Lattice& lattice, const Basis& duals, const Shape& strides,
                             double* padded) {
  std::array<std::array<std::array<double, block>, taps>, D> weights;
  std::array<double, block> first_node;
  for (std::size_t start = 0; start < amounts.size(); start += block) {
    const std::size_t count = std::min(block, amounts.size() - start);
    first_node.fill(0.0);
    for (std::size_t j = 0; j < D; ++j) {
      const auto length = static_cast<double>(lattice.shape[j]);
      const auto stride = static_cast<double>(strides[j]);
      const double per_length = 1.0 / length;
      const Coordinates origin = lattice.origin;
      const Coordinates dual = duals[j];
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) {
        const double* point = points + (start + i) * D;
        double index = (point[0] - origin[0]) * dual[0] - 1.0;
        if constexpr (D > 1) index += (point[1] - origin[1]) * dual[1];
        if constexpr (D > 2) index += (point[2] - origin[2]) * dual[2];
        index -= length * std::floor(index * per_length);
        // Also catches an index too large to wrap exactly.
        index = index >= 0.0 && index < length ? index : 0.0;
        const double whole = std::floor(index);
        const auto [first, second, third, fourth] = spline_weights(index - whole);
        weights[j][0][i] = first;
        weights[j][1][i] = second;
        weights[j][2][i] = third;
        weights[j][3][i] = fourth;
        first_node[i] += whole * stride;
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      std::array<std::array<double, taps>, D> own;
#pragma GCC unroll 3
      for (std::size_t j = 0; j < D; ++j) {
        own[j] = {weights[j][0][i], weights[j][1][i], weights[j][2][i], weights[j][3][i]};
      }
      deposit<D>(padded + static_cast<std::ptrdiff_t>(first_node[i]), strides.data(),
                 amounts[start + i], own.data());
    }
  }
}

LEPSKI_CLONES void spread_points(const double* points, std::span<const double> amounts,
                                 const Lattice& lattice, const Basis& duals, const Shape& strides,
                                 double* padded) {
  if (lattice.dimension == 1) spread_in<1>(points, amounts, lattice, duals, strides, padded);
  if (lattice.dimension == 2) spread_in<2>(points, amounts, lattice, duals, strides, padded);
  if (lattice.dimension == 3) spread_in<3>(points, amounts, lattice, duals, strides, padded);
}

/// Cuts the points whose cells this lattice could tell apart.
Pieces pieces_for(const WeightedPoints& data, const Lattice& lattice) {
  // A comb with teeth this many nodes apart is damped 10^4-fold by the spline.
  constexpr double widest = 1.1;
  const Basis duals = lattice.duals();
  Coordinates limits{};
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    limits[j] =
        widest / std::max({std::abs(duals[0][j]), std::abs(duals[1][j]), std::abs(duals[2][j])});
  }
  return cut_into_pieces(data, std::span(limits).first(lattice.dimension));
}

}  // namespace

std::vector<double> spread(const WeightedPoints& data, std::span<const double> amounts,
                           const Lattice& lattice) {
  const Shape& shape = lattice.shape;
  Shape extent = shape;
  std::array<std::vector<std::size_t>, max_lattice_dimension> wrapped;
  for (std::size_t j = 0; j < max_lattice_dimension; ++j) {
    if (j < lattice.dimension) extent[j] += taps - 1;
    wrapped[j].resize(extent[j]);
    for (std::size_t k = 0; k < extent[j]; ++k) {
      wrapped[j][k] = k < shape[j] ? k : k % shape[j];
    }
  }
  std::vector<double> padded(extent[0] * extent[1] * extent[2]);
  const Pieces pieces = pieces_for(data, lattice);
  const std::vector<double> shared = pieces.shared(amounts);
  spread_points((shared.empty() ? data.points : pieces.points).data(),
                shared.empty() ? amounts : shared, lattice, lattice.duals(),
                {extent[1] * extent[2], extent[2], 1}, padded.data());

  std::vector<double> nodes(lattice.size());
  auto next = padded.begin();
  for (const std::size_t i : wrapped[0]) {
    for (const std::size_t j : wrapped[1]) {
      for (const std::size_t k : wrapped[2]) nodes[(i * shape[1] + j) * shape[2] + k] += *next++;
    }
  }
  return nodes;
}

std::vector<double> spread(const Sample& sample, std::vector<double> WeightedPoints::* amounts,
                           const Lattice& lattice) {
  std::vector<double> nodes;
  for (const auto& [data, noise] : sample.groups) {
    std::vector<double> own = spread(data, data.*amounts, lattice);
    for (std::size_t i = 0; i < nodes.size(); ++i) own[i] += nodes[i];
    nodes = std::move(own);
  }
  return nodes;
}

}  // namespace lepski::inline grid
