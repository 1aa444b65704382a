// A regular grid of nodes in one to three dimensions.
#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace lepski {

inline constexpr std::size_t max_lattice_dimension = 3;

using Shape = std::array<std::size_t, max_lattice_dimension>;
using Coordinates = std::array<double, max_lattice_dimension>;
using Basis = std::array<Coordinates, max_lattice_dimension>;

/// Node k lies at origin + sum_j k_j steps[j]. Arrays over the nodes are row-major, and axes past
/// `dimension` have one node.
struct Lattice {
  std::size_t dimension = 1;
  Shape shape{1, 1, 1};
  Coordinates origin{};
  Basis steps{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< Diagonal unless the axes are rotated.

  [[nodiscard]] std::size_t size() const { return shape[0] * shape[1] * shape[2]; }
  [[nodiscard]] bool aligned() const;
  [[nodiscard]] double cell_volume() const;

  /// The dual basis: index j of a point x is duals()[j] . (x - origin).
  [[nodiscard]] Basis duals() const;

  /// The point at fractional node indices, and the indices of a point.
  [[nodiscard]] Coordinates position(const Coordinates& index) const;
  [[nodiscard]] Coordinates index_of(std::span<const double> point) const;
};

}  // namespace lepski
