// Constants of the grid-free engine. Those called calibrated were varied under
// benchmarks/calibration/many_dimensions.py. The rest trade time for accuracy.
#pragma once

#include <cstddef>

namespace lepski::inline direct::tuning {

/// Selection looks at no more rows than this: under the plain Gaussian kernel; under a table, which
/// is several times slower to read; and under the ten or so tables that partial noise needs.
inline constexpr std::size_t gaussian_rows = 8192;
inline constexpr std::size_t tabulated_rows = 4096;
inline constexpr std::size_t series_rows = 1536;

/// Probes come from this many widths, the narrowest about this share of the widest. Neighbouring
/// widths then differ by 1.5, which importance sampling bridges.
inline constexpr std::size_t probe_count = 1536;
inline constexpr std::size_t probe_widths = 6;
inline constexpr double probe_width_span = 1.0 / 12;

/// The default bandwidth grid starts at this many standard deviations, above the best bandwidth of
/// any sample. It ends early once this share of an estimate's squared norm is error.
inline constexpr double widest_direct_kernel = 1.3;
inline constexpr double grid_ratio = 1.15;
inline constexpr int grid_levels = 32;
inline constexpr double all_error_share = 0.9;

/// The most that an axis's share of the bandwidth grid may differ from its share of the scale.
inline constexpr double most_anisotropy = 3.0;

/// A user's lattice is searched whole up to this size: three levels on four axes.
inline constexpr std::size_t most_direct_candidates = 81;

/// Calibrated. Penalties from 0.5 to 1 and spreads from 1 to 2.5 are all within 12% of the best
/// bandwidth's error on average at p = 1, 2 and 4. The worst cases are mildest at the upper ends.
inline constexpr double replica_penalty = 0.85;
inline constexpr double replica_spreads = 2.0;

/// The pointwise rule's bandwidth grid runs from twice the global choice down to 0.56 of it.
inline constexpr double local_grid_top = 2.0;
inline constexpr double local_grid_ratio = 1.2;
inline constexpr int local_grid_levels = 8;

}  // namespace lepski::inline direct::tuning
