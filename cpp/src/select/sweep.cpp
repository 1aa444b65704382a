// Put high = f + threshold U and low = f - threshold U. The excess of a pair is then the larger of
// low(h v eta) - high(eta) and low(eta) - high(h v eta). Group the eta by the set S of axes on
// which they lie below h. Along S the join stays at h, so running extremes over smaller bandwidths
// find the worst eta. Along the other axes the join moves with eta, so a running maximum over
// larger bandwidths finishes the search.
#include "select/sweep.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "base/simd.hpp"

namespace lepski::inline select {
namespace {

/// Points handled at once. Each block holds this many values for every candidate.
constexpr std::size_t lanes = 16;

// The blocks of scratch memory. Each depth of the search keeps `low` and minus `high`, so that both
// take running maxima.
constexpr std::size_t comparison_block = 0;
constexpr std::size_t penalty_block = 1;
constexpr std::size_t gap_block = 2;
constexpr std::size_t low_block(std::size_t depth) { return 3 + 2 * depth; }
constexpr std::size_t high_block(std::size_t depth) { return 4 + 2 * depth; }

LEPSKI_INLINE double larger(double a, double b) { return a > b ? a : b; }

LEPSKI_CLONES void load(const double* estimates, const double* majorants, std::size_t stride,
                        std::size_t count, std::size_t width, SweepConstants constants, double* low,
                        double* minus_high, double* penalty) {
  for (std::size_t h = 0; h < count; ++h) {
#pragma omp simd
    for (std::size_t i = 0; i < width; ++i) {
      const double estimate = estimates[h * stride + i];
      const double majorant = majorants[h * stride + i];
      low[h * lanes + i] = estimate - constants.threshold * majorant;
      minus_high[h * lanes + i] = -estimate - constants.threshold * majorant;
      penalty[h * lanes + i] = constants.penalty * majorant;
    }
  }
}

/// `from` may be `to`.
LEPSKI_CLONES void running_maximum(const double* from, double* to, std::size_t outer,
                                   std::size_t length, std::size_t inner, bool upwards) {
  for (std::size_t o = 0; o < outer; ++o) {
    for (std::size_t start = 0; start < inner; start += lanes) {
      std::array<double, lanes> running{};
      running.fill(-std::numeric_limits<double>::infinity());
      for (std::size_t k = 0; k < length; ++k) {
        const std::size_t at = (o * length + (upwards ? k : length - 1 - k)) * inner + start;
#pragma omp simd
        for (std::size_t i = 0; i < lanes; ++i) {
          to[at + i] = running[i] = larger(running[i], from[at + i]);
        }
      }
    }
  }
}

LEPSKI_CLONES void gaps(const double* low, const double* minus_high, const double* highest_low,
                        const double* minus_lowest_high, std::size_t size, double* gap) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) {
    gap[i] = larger(low[i] + minus_lowest_high[i], highest_low[i] + minus_high[i]);
  }
}

LEPSKI_CLONES void raise_to(const double* values, std::size_t size, double* result) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) result[i] = larger(values[i], result[i]);
}

LEPSKI_CLONES void least_criterion(const double* comparison, const double* penalty,
                                   std::span<const std::uint32_t> order, double* chosen) {
  std::array<double, lanes> best{};
  best.fill(std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < lanes; ++i) chosen[i] = order.front();
  for (const std::uint32_t h : order) {
    const double index = h;
#pragma omp simd
    for (std::size_t i = 0; i < lanes; ++i) {
      const double criterion = comparison[h * lanes + i] + penalty[h * lanes + i];
      const double kept = chosen[i];
      chosen[i] = criterion < best[i] ? index : kept;
      best[i] = criterion < best[i] ? criterion : best[i];
    }
  }
}

}  // namespace

PointwiseSweep::PointwiseSweep(const Candidates& candidates, SweepConstants constants)
    : shape_(candidates.shape()), by_volume_(candidates.size()), constants_(constants) {
  std::erase(shape_, std::size_t{1});
  scratch_.resize((high_block(shape_.size()) + 1) * by_volume_.size() * lanes);
  // Rounded, so that equal volumes keep one order whatever the data's units.
  std::vector<double> volumes(by_volume_.size());
  const std::vector<double> table = candidates.table();
  const std::size_t dimension = candidates.axes.size();
  for (std::size_t i = 0; i < table.size(); ++i) {
    volumes[i / dimension] += std::log(table[i] / table[i % dimension]);
  }
  for (double& volume : volumes) volume = std::round(volume * 1e9);
  std::iota(by_volume_.begin(), by_volume_.end(), 0U);
  std::ranges::stable_sort(by_volume_, std::greater{}, [&](std::uint32_t h) { return volumes[h]; });
}

double* PointwiseSweep::block(std::size_t index) {
  return scratch_.data() + index * by_volume_.size() * lanes;
}

void PointwiseSweep::accumulate(const double* from, double* to, std::size_t axis,
                                bool upwards) const {
  std::size_t outer = 1;
  for (std::size_t j = 0; j < axis; ++j) outer *= shape_[j];
  const std::size_t inner = by_volume_.size() / (outer * shape_[axis]) * lanes;
  running_maximum(from, to, outer, shape_[axis], inner, upwards);
}

// Visits each set of axes that extends `subset`, whose running extremes are held at `depth`.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the number of axes.
void PointwiseSweep::compare(std::size_t depth, std::size_t first_axis, std::uint64_t subset) {
  const std::size_t size = by_volume_.size() * lanes;
  double* gap = block(gap_block);
  for (std::size_t axis = first_axis; axis < shape_.size(); ++axis) {
    const std::uint64_t extended = subset | (std::uint64_t{1} << axis);
    accumulate(block(low_block(depth)), block(low_block(depth + 1)), axis, true);
    accumulate(block(high_block(depth)), block(high_block(depth + 1)), axis, true);
    gaps(block(low_block(0)), block(high_block(0)), block(low_block(depth + 1)),
         block(high_block(depth + 1)), size, gap);
    for (std::size_t other = 0; other < shape_.size(); ++other) {
      if ((extended >> other & 1U) == 0) accumulate(gap, gap, other, false);
    }
    raise_to(gap, size, block(comparison_block));
    compare(depth + 1, axis + 1, extended);
  }
}

void PointwiseSweep::select(std::span<const double> estimates, std::span<const double> majorants,
                            std::span<std::uint32_t> chosen, std::span<double> comparison,
                            std::span<double> penalty) {
  const std::size_t points = chosen.size();
  const std::size_t count = by_volume_.size();
  for (std::size_t start = 0; start < points; start += lanes) {
    const std::size_t width = std::min(lanes, points - start);
    load(&estimates[start], &majorants[start], points, count, width, constants_,
         block(low_block(0)), block(high_block(0)), block(penalty_block));
    std::fill_n(block(comparison_block), count * lanes, 0.0);
    compare(0, 0, 0);
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      accumulate(block(penalty_block), block(penalty_block), axis, false);
    }
    std::array<double, lanes> best{};
    least_criterion(block(comparison_block), block(penalty_block), by_volume_, best.data());
    for (std::size_t i = 0; i < width; ++i) chosen[start + i] = static_cast<std::uint32_t>(best[i]);

    const auto store = [&](std::size_t index, std::span<double> table) {
      for (std::size_t h = 0; h < count && !table.empty(); ++h) {
        std::copy_n(block(index) + h * lanes, width, &table[h * points + start]);
      }
    };
    store(comparison_block, comparison);
    store(penalty_block, penalty);
  }
}

}  // namespace lepski::inline select
