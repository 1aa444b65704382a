// Small arrays that a loop keeps in vector registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

namespace lepski::inline base {

inline constexpr std::size_t lane_count = 16;

/// One value for each point of a block.
struct alignas(64) Lanes : std::array<double, lane_count> {};

// As one loop of 16, g++ leaves the accumulators in memory under AVX2, at a quarter of the speed.
// clang-format off
#define LEPSKI_EACH_LANE(i)                                                            \
  _Pragma("GCC unroll 2") for (std::size_t half = 0; half < lane_count; half += 8)     \
  _Pragma("omp simd") for (std::size_t i = half; i < half + 8; ++i)  // NOLINT: `i` is declared here.
// clang-format on

constexpr std::size_t blocks_for(std::size_t count) {
  return (count + lane_count - 1) / lane_count;
}

/// Copies block `index` of row-major points, one axis to an entry. The last point fills any room.
inline void load_block(std::span<const double> points, std::size_t index, std::span<Lanes> block) {
  const std::size_t last = points.size() - block.size();
  for (std::size_t i = 0; i < lane_count; ++i) {
    const double* point = &points[std::min((index * lane_count + i) * block.size(), last)];
    for (std::size_t j = 0; j < block.size(); ++j) block[j][i] = point[j];
  }
}

}  // namespace lepski::inline base
