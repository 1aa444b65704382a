// Triangular algebra on many small matrices at once, one to a lane. One at a time, their short
// loops and chains of divisions took a fifth of a forest's time.
#pragma once

#include <cstddef>
#include <span>

#include "base/lanes.hpp"

namespace lepski::inline base {

/// Where entry (j, k) of a packed lower triangle lies, for k <= j.
constexpr std::size_t packed(std::size_t j, std::size_t k) { return j * (j + 1) / 2 + k; }

/// Packs the lower triangles of batch `index` of row-major square matrices of `size` rows, which
/// lie end to end. The last matrix fills any room.
void load_triangles(std::span<const double> matrices, std::size_t size, std::size_t index,
                    Lanes* triangles);

/// Writes L^-1, and returns log det L.
Lanes invert_lower(const Lanes* lower, std::size_t size, Lanes* inverse);

/// `factorise_with_floor` on each of such matrices. `least` has `size` entries for each, or none.
void factorise_each(std::span<double> matrices, std::size_t size, std::span<const double> least);

}  // namespace lepski::inline base
