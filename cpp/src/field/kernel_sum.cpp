#include "field/kernel_sum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/linear_algebra.hpp"
#include "base/median.hpp"
#include "base/simd.hpp"
#include "field/normal_axis.hpp"
#include "lepski/summary.hpp"

namespace lepski::inline field {
namespace {

using Table = KernelSum::Table;

// Up to this many kernels are all summed, with the vector lanes spent on the points.
constexpr std::size_t few_kernels = 12;

// How many times more a term costs when it is found through the index.
constexpr std::size_t index_penalty = 6;
constexpr std::size_t block = 256;
constexpr double lowest = std::numeric_limits<double>::lowest();

LEPSKI_INLINE double exp_or_zero(double x) { return x > -700.0 ? simd_exp(x) : 0.0; }

/// squares[i] = |point - column i|^2, where the columns' axes lie `stride` apart.
LEPSKI_INLINE void squared_distances(const double* point, std::size_t point_stride,
                                     const double* columns, std::size_t stride,
                                     std::size_t dimension, std::span<double> squares) {
#pragma omp simd
  for (std::size_t i = 0; i < squares.size(); ++i) {
    squares[i] = (columns[i] - point[0]) * (columns[i] - point[0]);
  }
  for (std::size_t j = 1; j < dimension; ++j) {
    const double x = point[j * point_stride];
    const double* column = columns + j * stride;
#pragma omp simd
    for (std::size_t i = 0; i < squares.size(); ++i)
      squares[i] += (column[i] - x) * (column[i] - x);
  }
}

LEPSKI_CLONES void add_few(const Table& table, const double* points, std::span<double> sums) {
  std::array<double, block> squares;
  for (std::size_t start = 0; start < sums.size(); start += block) {
    const std::size_t count = std::min(block, sums.size() - start);
    for (std::size_t kernel = 0; kernel < table.count; ++kernel) {
      squared_distances(&table.centres[kernel], table.count, points + start, sums.size(),
                        table.dimension, {squares.data(), count});
      const double log_peak = table.log_peaks[kernel];
      const double sharpness = table.sharpness[kernel];
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) {
        sums[start + i] += exp_or_zero(log_peak - sharpness * squares[i]);
      }
    }
  }
}

/// Every kernel at the points from `start` on. They stay in registers while the kernels stream
/// past.
template <std::size_t Width>
LEPSKI_INLINE void add_tile(const Table& table, const double* points, std::size_t start,
                            std::span<double> sums) {
  using Lanes = std::array<double, Width>;
  alignas(64) std::array<Lanes, max_dimension> tile;
  const std::size_t count = std::min(Width, sums.size() - start);
  for (std::size_t j = 0; j < table.dimension; ++j) {
    tile[j].fill(0.0);
    std::copy_n(points + j * sums.size() + start, count, tile[j].begin());
  }
  alignas(64) Lanes total{};
  for (std::size_t kernel = 0; kernel < table.count; ++kernel) {
    alignas(64) Lanes squares{};
    for (std::size_t j = 0; j < table.dimension; ++j) {
      const double centre = table.centres[j * table.count + kernel];
#pragma GCC unroll 4
      for (std::size_t part = 0; part < Width; part += 8) {
#pragma omp simd simdlen(8)
        for (std::size_t i = part; i < part + 8; ++i) {
          squares[i] += (tile[j][i] - centre) * (tile[j][i] - centre);
        }
      }
    }
    const double log_peak = table.log_peaks[kernel];
    const double sharpness = table.sharpness[kernel];
#pragma omp simd simdlen(8)
    for (std::size_t i = 0; i < Width; ++i) {
      total[i] += exp_or_zero(log_peak - sharpness * squares[i]);
    }
  }
  for (std::size_t i = 0; i < count; ++i) sums[start + i] += total[i];
}

/// Tiles of both widths do the same arithmetic, so a value does not depend on its company.
LEPSKI_CLONES void add_dense(const Table& table, const double* points, std::span<double> sums) {
  std::size_t start = 0;
  for (; start + 32 <= sums.size(); start += 32) add_tile<32>(table, points, start, sums);
  for (; start < sums.size(); start += 8) add_tile<8>(table, points, start, sums);
}

/// Terms wait here until there are enough for their exponentials to fill the vector lanes.
struct PendingTerms {
  std::array<double, block + 64> exponents;
  std::array<std::size_t, block + 64> owners;
  std::size_t count = 0;

  LEPSKI_INLINE void add_to(std::span<double> sums) {
#pragma omp simd
    for (std::size_t k = 0; k < count; ++k) exponents[k] = exp_or_zero(exponents[k]);
    for (std::size_t k = 0; k < count; ++k) sums[owners[k]] += exponents[k];
    count = 0;
  }
};

template <std::size_t D>
LEPSKI_INLINE void add_reaching(const Table& table, const double* points, std::span<double> sums) {
  PendingTerms pending;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    std::array<const std::uint64_t*, D> reaching;
#pragma GCC unroll 3
    for (std::size_t j = 0; j < D; ++j) {
      reaching[j] = table.reach[j].reaching(table.reach[j].cell(points[j * sums.size() + i]));
    }
    for (std::size_t word = 0; word < table.reach[0].words(); ++word) {
      const std::uint64_t bits = reaching[0][word] & reaching[D / 2][word] & reaching[D - 1][word];
      if (bits == 0) continue;
      for_each_bit(bits, word, [&](std::size_t kernel) LEPSKI_INLINE_LAMBDA {
        double square = 0.0;
#pragma GCC unroll 3
        for (std::size_t j = 0; j < D; ++j) {
          const double gap = points[j * sums.size() + i] - table.centres[j * table.count + kernel];
          square += gap * gap;
        }
        pending.exponents[pending.count] =
            table.log_peaks[kernel] - table.sharpness[kernel] * square;
        pending.owners[pending.count++] = i;
      });
      if (pending.count >= block) pending.add_to(sums);
    }
  }
  pending.add_to(sums);
}

LEPSKI_CLONES void add_indexed(const Table& table, const double* points, std::span<double> sums) {
  if (table.dimension == 1) add_reaching<1>(table, points, sums);
  if (table.dimension == 2) add_reaching<2>(table, points, sums);
  if (table.dimension == 3) add_reaching<3>(table, points, sums);
}

LEPSKI_CLONES double log_sum_of_all(const Table& table, const double* point) {
  std::array<double, 4 * block> exponents;
  double largest = lowest;
  double sum = 0.0;
  for (std::size_t start = 0; start < table.count; start += exponents.size()) {
    const std::size_t count = std::min(exponents.size(), table.count - start);
    squared_distances(point, 1, &table.centres[start], table.count, table.dimension,
                      {exponents.data(), count});
    double top = largest;
#pragma omp simd reduction(max : top)
    for (std::size_t i = 0; i < count; ++i) {
      const double exponent =
          table.log_peaks[start + i] - table.sharpness[start + i] * exponents[i];
      exponents[i] = exponent > lowest ? exponent : lowest;
      top = exponents[i] > top ? exponents[i] : top;
    }
    double part = 0.0;
#pragma omp simd reduction(+ : part)
    for (std::size_t i = 0; i < count; ++i) part += simd_exp(exponents[i] - top);
    sum = sum * simd_exp(largest - top) + part;
    largest = top;
  }
  return largest + std::log(sum);
}

LEPSKI_CLONES void whiten(const Matrix& factor, const double* middle,
                          std::span<const double> points, double* result) {
  const std::size_t dimension = factor.size;
  const std::size_t count = points.size() / dimension;
  for (std::size_t j = 0; j < dimension; ++j) {
    double* axis = result + j * count;
    const double inverse = 1.0 / factor(j, j);
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i)
      axis[i] = (points[i * dimension + j] - middle[j]) * inverse;
    for (std::size_t k = 0; k < j; ++k) {
      const double slope = factor(j, k) * inverse;
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) axis[i] -= slope * result[k * count + i];
    }
  }
}

std::size_t reaching_the_middle(const Table& table) {
  std::size_t count = 0;
  for (std::size_t word = 0; word < table.reach[0].words(); ++word) {
    std::uint64_t bits = ~std::uint64_t{0};
    for (const ReachIndex& reach : table.reach) bits &= reach.reaching(reach.cell(0.0))[word];
    count += static_cast<std::size_t>(std::popcount(bits));
  }
  return count;
}

}  // namespace

double log_sum(double a, double b) {
  if (a < b) std::swap(a, b);
  return std::isinf(b) ? a : a + std::log1p(std::exp(b - a));
}

KernelSum::KernelSum(const NormalKernels& kernels, std::span<const Bounds> bounds)
    : kernels_(&kernels), middle_(median_point(kernels.centres, kernels.factor.size)) {
  if (std::ranges::any_of(bounds, &Bounds::periodic))
    periodic_bounds_.assign(bounds.begin(), bounds.end());
  table_.dimension = kernels.factor.size;
  table_.count = kernels.weights.size();
  table_.centres = whitened(kernels.centres);
  const auto dimension = static_cast<double>(table_.dimension);
  const double log_volume =
      0.5 * (log_determinant(kernels.factor) + dimension * std::log(2 * std::numbers::pi));
  for (std::size_t i = 0; i < table_.count; ++i) {
    const double scale = kernels.scales[i];
    table_.log_peaks.push_back(std::log(kernels.weights[i]) - dimension * std::log(scale) -
                               log_volume);
    table_.sharpness.push_back(0.5 / (scale * scale));
  }
  if (table_.count <= few_kernels || table_.dimension > max_lattice_dimension) return;
  std::vector<double> radii = kernels.scales;
  for (double& radius : radii) radius *= normal_reach;
  for (std::size_t j = 0; j < table_.dimension; ++j) {
    table_.reach.emplace_back(std::span(table_.centres).subspan(j * table_.count, table_.count),
                              radii);
  }
  // Where wide kernels reach the middle anyway, summing them all in vector lanes is quicker.
  if (index_penalty * reaching_the_middle(table_) > table_.count) {
    table_.reach.clear();
    return;
  }
  for (const double log_peak : table_.log_peaks) {
    neglected_ += std::exp(log_peak - 0.5 * normal_reach * normal_reach);
  }
}

std::vector<double> KernelSum::whitened(std::span<const double> points) const {
  std::vector<double> result(points.size());
  whiten(kernels_->factor, middle_.data(), points, result.data());
  return result;
}

void KernelSum::add_values(std::span<const double> points, std::span<double> sums) const {
  const std::size_t dimension = table_.dimension;
  if (!periodic_bounds_.empty()) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += std::exp(wrapped_log_value(points.subspan(i * dimension, dimension)));
    }
    return;
  }
  const std::vector<double> round = whitened(points);
  if (table_.count <= few_kernels) return add_few(table_, round.data(), sums);
  if (!table_.reach.empty()) return add_indexed(table_, round.data(), sums);
  add_dense(table_, round.data(), sums);
}

double KernelSum::log_value(std::span<const double> point) const {
  if (!periodic_bounds_.empty()) return wrapped_log_value(point);
  return log_sum_of_all(table_, whitened(point).data());
}

double KernelSum::wrapped_log_value(std::span<const double> point) const {
  double total = lowest;
  for (std::size_t kernel = 0; kernel < table_.count; ++kernel) {
    double term = std::log(kernels_->weights[kernel]);
    for (std::size_t j = 0; j < point.size(); ++j) {
      term += NormalAxis::of(*kernels_, kernel, j, periodic_bounds_[j]).log_value(point[j]);
    }
    total = log_sum(total, term);
  }
  return total;
}

std::size_t KernelSum::cost() const {
  if (!periodic_bounds_.empty()) return 40 * table_.count * table_.dimension;
  return 1 + (table_.reach.empty() ? table_.count : table_.count / 8);
}

}  // namespace lepski::inline field
