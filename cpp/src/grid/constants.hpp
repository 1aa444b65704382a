// Constants of the lattices. Arrays run over 1, 2 and 3 dimensions.
#pragma once

#include <array>

namespace lepski::inline grid::tuning {

/// The limit on the nodes of one lattice.
inline constexpr double most_nodes = 0x1p23;

/// A lattice ends where the kernel of the outermost row has fallen to this share of its peak.
inline constexpr std::array<double, 3> reach_tolerance = {1e-4, 3e-3, 5e-2};

/// An open end is padded by (0.8 + 7 / sqrt(n)) standard deviations and 3% of the range, past which
/// a normal sample's density is under a thousandth of its peak.
inline constexpr double padding_deviations = 0.8;
inline constexpr double small_sample_padding = 7.0;
inline constexpr double padding_of_range = 0.03;

/// The frame turns when the correlation matrix's determinant is below this, which saves 30% of the
/// cells or more.
inline constexpr double turning_determinant = 0.5;

/// The kernel's passband ends at the Nyquist frequency when its bandwidth is 0.4 cells.
inline constexpr double least_bandwidth_in_cells = 0.55;
inline constexpr double least_bandwidth_in_steps = 0.4;

}  // namespace lepski::inline grid::tuning
