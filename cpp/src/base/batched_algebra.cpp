#include "base/batched_algebra.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/linear_algebra.hpp"
#include "base/simd.hpp"

namespace lepski::inline base {
namespace {

LEPSKI_CLONES void invert(const Lanes* lower, std::size_t size, Lanes* inverse, Lanes& logs) {
  for (std::size_t j = 0; j < size; ++j) {
    Lanes pivot;
    LEPSKI_EACH_LANE(i) {
      pivot[i] = 1.0 / lower[packed(j, j)][i];
      logs[i] += simd_log(lower[packed(j, j)][i]);
    }
    inverse[packed(j, j)] = pivot;
    for (std::size_t k = 0; k < j; ++k) {
      Lanes sum{};
      for (std::size_t m = k; m < j; ++m)
        LEPSKI_EACH_LANE(i) sum[i] -= lower[packed(j, m)][i] * inverse[packed(m, k)][i];
      LEPSKI_EACH_LANE(i) inverse[packed(j, k)][i] = sum[i] * pivot[i];
    }
  }
}

/// Leaves the reciprocals of the diagonal in `least`.
LEPSKI_CLONES void factorise(Lanes* triangle, std::size_t size, Lanes* least) {
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      Lanes& entry = triangle[packed(j, k)];
      Lanes rest = entry;
      for (std::size_t m = 0; m < k; ++m)
        LEPSKI_EACH_LANE(i) rest[i] -= triangle[packed(j, m)][i] * triangle[packed(k, m)][i];
      if (k < j) {
        LEPSKI_EACH_LANE(i) entry[i] = rest[i] * least[k][i];
        continue;
      }
      LEPSKI_EACH_LANE(i) {
        const double resolved = least_variance_share * entry[i] + 1e-300;
        const double floor = least[j][i] > resolved ? least[j][i] : resolved;
        entry[i] = std::sqrt(rest[i] > floor ? rest[i] : floor);
        least[j][i] = 1.0 / entry[i];
      }
    }
  }
}

}  // namespace

void load_triangles(std::span<const double> matrices, std::size_t size, std::size_t index,
                    Lanes* triangles) {
  const std::size_t area = size * size;
  for (std::size_t i = 0; i < lane_count; ++i) {
    const double* row =
        &matrices[std::min((index * lane_count + i) * area, matrices.size() - area)];
    Lanes* next = triangles;
    for (std::size_t j = 0; j < size; ++j, row += size) {
      for (std::size_t k = 0; k <= j; ++k) (*next++)[i] = row[k];
    }
  }
}

Lanes invert_lower(const Lanes* lower, std::size_t size, Lanes* inverse) {
  Lanes logs{};
  invert(lower, size, inverse, logs);
  return logs;
}

void factorise_each(std::span<double> matrices, std::size_t size, std::span<const double> least) {
  const std::size_t count = matrices.size() / (size * size);
  std::vector<Lanes> triangle(packed(size, 0));
  std::vector<Lanes> floors(size);
  for (std::size_t b = 0; b < blocks_for(count); ++b) {
    load_triangles(matrices, size, b, triangle.data());
    std::ranges::fill(floors, Lanes{});
    if (!least.empty()) load_block(least, b, floors);
    factorise(triangle.data(), size, floors.data());
    const std::size_t length = std::min(lane_count, count - b * lane_count);
    double* row = &matrices[b * lane_count * size * size];
    std::fill_n(row, length * size * size, 0.0);
    for (std::size_t i = 0; i < length; ++i) {
      const Lanes* next = triangle.data();
      for (std::size_t j = 0; j < size; ++j, row += size) {
        for (std::size_t k = 0; k <= j; ++k) row[k] = (*next++)[i];
      }
    }
  }
}

}  // namespace lepski::inline base
