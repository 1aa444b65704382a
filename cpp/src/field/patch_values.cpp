#include "field/patch_values.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/spline.hpp"
#include "base/threads.hpp"
#include "field/spline_axis.hpp"

namespace lepski::inline field {
namespace {

constexpr std::size_t block = 128;

/// The slow way, for a point whose nodes wrap or run off the lattice.
double value_near_edge(const Patch& patch, const Coordinates& index) {
  const Shape& shape = patch.lattice.shape;
  std::array<Taps, max_lattice_dimension> taps;
  Shape count{1, 1, 1};
  for (std::size_t j = 0; j < max_lattice_dimension; ++j) {
    taps[j].weights[0] = 1.0;
    if (j >= patch.lattice.dimension) continue;
    taps[j] = taps_at(index[j], shape[j], patch.limits[j].periodic);
    count[j] = 4;
  }
  double sum = 0.0;
  for (std::size_t a = 0; a < count[0]; ++a) {
    for (std::size_t b = 0; b < count[1]; ++b) {
      const std::size_t row = (taps[0].nodes[a] * shape[1] + taps[1].nodes[b]) * shape[2];
      double line = 0.0;
      for (std::size_t c = 0; c < count[2]; ++c) {
        line += taps[2].weights[c] * patch.coefficients[row + taps[2].nodes[c]];
      }
      sum += taps[0].weights[a] * taps[1].weights[b] * line;
    }
  }
  return sum;
}

/// Where a block of points falls on the lattice, laid out so that finding it vectorises.
template <std::size_t D>
struct Placement {
  std::array<std::array<double, block>, D> index;
  std::array<std::array<std::array<double, block>, 4>, D> weights;
  std::array<double, block> corner;  ///< The first node's flat index.
  std::array<double, block> zone;    ///< 2 in the interior, 1 near the edge and 0 past the reach.
};

template <std::size_t D>
LEPSKI_INLINE void place(const Patch& patch, const Basis& duals, const double* points,
                         std::size_t count, Placement<D>& placed) {
  const Coordinates origin = patch.lattice.origin;
  placed.corner.fill(0.0);
  placed.zone.fill(2.0);
  for (std::size_t j = 0; j < D; ++j) {
    const Coordinates dual = duals[j];
    const Bounds limits = patch.limits[j];
    const auto end = static_cast<double>(patch.lattice.shape[j]);
    const double overhang = limits.periodic ? 1e300 : 0.0;
    // Under `omp simd`, g++ would keep the weights' array in memory and not vectorise at all.
    for (std::size_t i = 0; i < count; ++i) {
      double index = dual[0] * (points[i * D] - origin[0]);
      if constexpr (D > 1) index += dual[1] * (points[i * D + 1] - origin[1]);
      if constexpr (D > 2) index += dual[2] * (points[i * D + 2] - origin[2]);
      const double x = points[i * D + j];
      double zone = ((index >= 1.0) & (index < end - 2.0)) ? 2.0 : 1.0;
      zone = ((index > -2.0 - overhang) & (index < end + 1.0 + overhang)) ? zone : 0.0;
      zone = ((x >= limits.lower) & (x <= limits.upper)) ? zone : 0.0;
      const double safe = zone == 2.0 ? index : 1.0;
      const auto cell = static_cast<double>(static_cast<int>(safe));
      const auto [first, second, third, fourth] = spline_weights(safe - cell);
      placed.weights[j][0][i] = first;
      placed.weights[j][1][i] = second;
      placed.weights[j][2][i] = third;
      placed.weights[j][3][i] = fourth;
      placed.index[j][i] = index;
      placed.corner[i] = placed.corner[i] * end + (cell - 1.0);
      placed.zone[i] = zone < placed.zone[i] ? zone : placed.zone[i];
    }
  }
}

template <std::size_t D>
LEPSKI_INLINE double interior_value(const Patch& patch, const Placement<D>& placed, std::size_t i) {
  const double* corner = patch.coefficients.data() + static_cast<std::ptrdiff_t>(placed.corner[i]);
  const Shape& shape = patch.lattice.shape;
  Quad sum{};
#pragma GCC unroll 4
  for (std::size_t a = 0; a < (D > 2 ? 4 : 1); ++a) {
    Quad plane{};
#pragma GCC unroll 4
    for (std::size_t b = 0; b < (D > 1 ? 4 : 1); ++b) {
      Quad line;
      std::memcpy(&line, corner + (a * shape[1] + b) * shape[D - 1], sizeof line);
      if constexpr (D > 1) line *= placed.weights[D - 2][b][i];
      plane += line;
    }
    if constexpr (D > 2) plane *= placed.weights[0][a][i];
    sum += plane;
  }
  const auto& last = placed.weights[D - 1];
  return (sum[0] * last[0][i] + sum[1] * last[1][i]) + (sum[2] * last[2][i] + sum[3] * last[3][i]);
}

template <std::size_t D>
LEPSKI_INLINE void add_in_dimension(const Patch& patch, const Basis& duals, const double* points,
                                    std::span<double> sums) {
  Placement<D> placed;
  std::array<std::size_t, block> reached;
  for (std::size_t start = 0; start < sums.size(); start += block) {
    const std::size_t count = std::min(block, sums.size() - start);
    place<D>(patch, duals, points + start * D, count, placed);
    // Listing the points first spares a branch that scattered points would mispredict.
    std::size_t found = 0;
    for (std::size_t i = 0; i < count; ++i) {
      reached[found] = i;
      found += static_cast<std::size_t>(placed.zone[i] > 0.0);
    }
    for (const std::size_t i : std::span(reached).first(found)) {
      if (placed.zone[i] > 1.0) {
        sums[start + i] += interior_value<D>(patch, placed, i);
        continue;
      }
      Coordinates index{};
      for (std::size_t j = 0; j < D; ++j) index[j] = placed.index[j][i];
      sums[start + i] += value_near_edge(patch, index);
    }
  }
}

LEPSKI_CLONES void add_scattered(const Patch& patch, const Basis& duals, const double* points,
                                 std::span<double> sums) {
  if (patch.lattice.dimension == 1) add_in_dimension<1>(patch, duals, points, sums);
  if (patch.lattice.dimension == 2) add_in_dimension<2>(patch, duals, points, sums);
  if (patch.lattice.dimension == 3) add_in_dimension<3>(patch, duals, points, sums);
}

/// target[i] += sum_k weights[k] rows[nodes[k]][i], for rows `stride` apart.
LEPSKI_CLONES void add_blend(const Taps& taps, const double* rows, std::size_t stride,
                             std::span<double> target) {
  const std::array<double, 4> weights = taps.weights;
  const double* first = rows + taps.nodes[0] * stride;
  const double* second = rows + taps.nodes[1] * stride;
  const double* third = rows + taps.nodes[2] * stride;
  const double* fourth = rows + taps.nodes[3] * stride;
#pragma omp simd
  for (std::size_t i = 0; i < target.size(); ++i) {
    target[i] += (weights[0] * first[i] + weights[1] * second[i]) +
                 (weights[2] * third[i] + weights[3] * fourth[i]);
  }
}

/// A grid line that the patch reaches.
struct Line {
  std::size_t position;
  Taps taps;
};

using Lines = std::array<std::vector<Line>, max_lattice_dimension>;

void add_row(const std::vector<Line>& lines, const std::vector<double>& row, double* sums) {
  for (const auto& [position, taps] : lines) {
    sums[position] +=
        (taps.weights[0] * row[taps.nodes[0]] + taps.weights[1] * row[taps.nodes[1]]) +
        (taps.weights[2] * row[taps.nodes[2]] + taps.weights[3] * row[taps.nodes[3]]);
  }
}

}  // namespace

void add_patch_values(const Patch& patch, std::span<const double> points, std::span<double> sums) {
  add_scattered(patch, patch.lattice.duals(), points.data(), sums);
}

void add_patch_grid(const Patch& patch, std::span<const std::vector<double>> axes,
                    std::span<double> sums) {
  if (axes.size() == 1) return add_patch_values(patch, axes[0], sums);
  Lines lines;
  for (std::size_t j = 0; j < axes.size(); ++j) {
    const SplineAxis spline(patch, j, {});
    lines[j].reserve(axes[j].size());
    for (std::size_t i = 0; i < axes[j].size(); ++i) {
      const Taps taps = spline.taps(axes[j][i]);
      if (taps.weights != Taps{}.weights) lines[j].push_back({i, taps});
    }
    if (lines[j].empty()) return;
  }
  const Shape& shape = patch.lattice.shape;
  const std::size_t slab = sums.size() / axes[0].size();
  const std::size_t grain = 1 + (std::size_t{1} << 17U) / slab;
  parallel_for(lines[0].size(), grain, [&](std::size_t begin, std::size_t end, int) {
    std::vector<double> plane(shape[1] * shape[2]);
    std::vector<double> row(shape[2]);
    for (const Line& outer : std::span(lines[0]).subspan(begin, end - begin)) {
      double* target = sums.data() + outer.position * slab;
      std::ranges::fill(plane, 0.0);
      add_blend(outer.taps, patch.coefficients.data(), plane.size(), plane);
      if (axes.size() == 2) {
        add_row(lines[1], plane, target);
        continue;
      }
      for (const Line& middle : lines[1]) {
        std::ranges::fill(row, 0.0);
        add_blend(middle.taps, plane.data(), row.size(), row);
        add_row(lines[2], row, target + middle.position * axes[2].size());
      }
    }
  });
}

}  // namespace lepski::inline field
