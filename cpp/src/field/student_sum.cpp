#include "field/student_sum.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "base/batched_algebra.hpp"

namespace lepski::inline field {
namespace {

/// Sums a batch of components at a time, relative to the closest so far.
LEPSKI_CLONES void block_log_values(const StudentSum& sum, const Lanes* block, Lanes& logs) {
  constexpr std::size_t batch = 64;
  std::array<Lanes, batch> closeness;
  Lanes total{};
  Lanes closest{};
  for (std::size_t first = 0; first < sum.size(); first += batch) {
    const std::size_t count = std::min(batch, sum.size() - first);
    const Lanes before = closest;
    with_constant(sum.dimension(), [&](auto axes) LEPSKI_INLINE_LAMBDA {
      for (std::size_t k = 0; k < count; ++k) {
        Lanes own;
        sum.closeness(axes, first + k, block, own);
        LEPSKI_EACH_LANE(i) {
          closeness[k][i] = own[i];
          closest[i] = own[i] > closest[i] ? own[i] : closest[i];
        }
      }
    });
    Lanes unit;
    Lanes value;
    LEPSKI_EACH_LANE(i) unit[i] = 1.0 / closest[i];
    sum.raise(before, unit, value);
    LEPSKI_EACH_LANE(i) total[i] *= value[i];
    Lanes added{};
    for (std::size_t k = 0; k < count; ++k) {
      Lanes own;
      sum.raise(closeness[k], unit, own);
      LEPSKI_EACH_LANE(i) added[i] += own[i];
    }
    LEPSKI_EACH_LANE(i) total[i] += added[i];
  }
  sum.log_value(closest, total, logs);
}

LEPSKI_CLONES void add_exponentials(const double* logs, std::span<double> sums) {
#pragma omp simd
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] += logs[i] > -700.0 ? simd_exp(logs[i]) : 0.0;
}

}  // namespace

double student_log_peak(double degrees, std::size_t dimension) {
  if (std::isinf(degrees))
    return -0.5 * static_cast<double>(dimension) * std::log(2.0 * std::numbers::pi);
  // Gamma((nu + d) / 2) / Gamma(nu / 2) by its recurrence; std::lgamma is not safe in threads.
  const auto half = 0.5 * degrees;
  const double unit = degrees * std::numbers::pi;
  double peak =
      dimension % 2 == 0 ? 1.0 : std::tgamma(half + 0.5) / std::tgamma(half) / std::sqrt(unit);
  for (std::size_t j = dimension % 2; j < dimension; j += 2)
    peak *= (half + 0.5 * static_cast<double>(j)) / unit;
  return std::log(peak);
}

StudentSum::StudentSum(const StudentMixture& mixture, std::size_t dimension)
    : dimension_(dimension),
      stride_((dimension + 1) * (dimension + 2) / 2),
      twice_power_(std::isinf(mixture.degrees)
                       ? 0U
                       : static_cast<unsigned>(mixture.degrees) + static_cast<unsigned>(dimension)),
      least_ratio_(std::exp(-230.0 / power())),
      coefficients_(mixture.weights.size() * stride_) {
  // Each row of L^-1 goes in its place, and the peaks' logarithms in that of the remoteness.
  std::vector<Lanes> triangles(2 * packed(dimension, 0));
  Lanes* inverse = &triangles[packed(dimension, 0)];
  double top = -1e300;
  for (std::size_t first = 0; first < size(); first += lane_count) {
    load_triangles(mixture.factors, dimension, first / lane_count, triangles.data());
    const Lanes log_volumes = invert_lower(triangles.data(), dimension, inverse);
    for (std::size_t i = 0; i < std::min(lane_count, size() - first); ++i) {
      const double* centre = &mixture.centres[(first + i) * dimension];
      double* next = &coefficients_[(first + i) * stride_];
      top = std::max(top, *next++ = std::log(mixture.weights[first + i]) - log_volumes[i]);
      const Lanes* entry = inverse;
      for (std::size_t j = 0; j < dimension; ++j, next += j + 1) {
        double offset = 0.0;
        for (std::size_t k = 0; k <= j; ++k) offset -= (next[k + 1] = (*entry++)[i]) * centre[k];
        next[0] = offset;
      }
    }
  }
  log_unit_ = top + student_log_peak(mixture.degrees, dimension);
  for (std::size_t c = 0; c < size(); ++c) {
    double* own = &coefficients_[c * stride_];
    own[0] = is_normal() ? 1.0 + top - own[0] : std::exp(std::min((top - own[0]) / power(), 690.0));
    const double root = std::sqrt(is_normal() ? 0.5 : own[0] / mixture.degrees);
#pragma omp simd
    for (std::size_t e = 1; e < stride_; ++e) own[e] *= root;
  }
}

void StudentSum::log_values(std::span<const double> points, std::span<double> logs) const {
  std::vector<Lanes> block(dimension_);
  Lanes found;
  for (std::size_t first = 0; first < logs.size(); first += lane_count) {
    load_block(points, first / lane_count, block);
    block_log_values(*this, block.data(), found);
    std::copy_n(found.begin(), std::min(lane_count, logs.size() - first), &logs[first]);
  }
}

void StudentSum::add_values(std::span<const double> points, std::span<double> sums) const {
  std::vector<double> logs(sums.size());
  log_values(points, logs);
  add_exponentials(logs.data(), sums);
}

}  // namespace lepski::inline field
