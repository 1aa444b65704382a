#include "mixture/partial_sum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/simd.hpp"
#include "field/normal_axis.hpp"
#include "field/student_sum.hpp"

namespace lepski::inline mixture {
namespace {

using Batch = PartialSum::Batch;
using Axes = std::span<const std::size_t>;

constexpr double infinity = std::numeric_limits<double>::infinity();

LEPSKI_CLONES void fill_precision(Batch& batch) {
  const std::size_t size = batch.centre.size();
  const Lanes* inverse = batch.whitener.data();
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      Lanes sum{};
      for (std::size_t m = j; m < size; ++m)
        LEPSKI_EACH_LANE(i) sum[i] += inverse[packed(m, j)][i] * inverse[packed(m, k)][i];
      batch.precision[packed(j, k)] = sum;
    }
  }
}

/// The margin's scale matrix has the determinant det(L L^T) det(P_mm).
LEPSKI_CLONES void factorise(Batch& batch, Axes gaps, double log_unit) {
  Lanes* root = batch.root.data();
  LEPSKI_EACH_LANE(i) batch.log_partial_peak[i] = batch.log_peak[i] + log_unit;
  for (std::size_t j = 0; j < gaps.size(); ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      const Lanes& entry = batch.precision[packed(gaps[j], gaps[k])];
      Lanes rest = entry;
      for (std::size_t m = 0; m < k; ++m)
        LEPSKI_EACH_LANE(i) rest[i] -= root[packed(j, m)][i] * root[packed(k, m)][i];
      if (k < j) {
        LEPSKI_EACH_LANE(i) root[packed(j, k)][i] = rest[i] * root[packed(k, k)][i];
        continue;
      }
      LEPSKI_EACH_LANE(i) {
        const double floor = 1e-14 * entry[i];
        root[packed(j, j)][i] = 1.0 / std::sqrt(rest[i] > floor ? rest[i] : floor);
        batch.log_partial_peak[i] += simd_log(root[packed(j, j)][i]);
      }
    }
  }
}

/// Leaves the log-densities in `share`, and returns the largest.
LEPSKI_CLONES double complete(Batch& batch, const double* row, Axes observed, Axes gaps,
                              double degrees) {
  Lanes* y = batch.offsets.data();
  const Lanes* root = batch.root.data();
  for (const std::size_t j : observed) {
    const double x = row[j];
    LEPSKI_EACH_LANE(i) y[j][i] = x - batch.centre[j][i];
  }
  for (std::size_t j = 0; j < gaps.size(); ++j) {
    Lanes sum{};
    for (const std::size_t k : observed) {
      const Lanes& entry = batch.precision[packed(std::max(gaps[j], k), std::min(gaps[j], k))];
      LEPSKI_EACH_LANE(i) sum[i] -= entry[i] * y[k][i];
    }
    for (std::size_t k = 0; k < j; ++k)
      LEPSKI_EACH_LANE(i) sum[i] -= root[packed(j, k)][i] * y[gaps[k]][i];
    LEPSKI_EACH_LANE(i) y[gaps[j]][i] = sum[i] * root[packed(j, j)][i];
  }
  for (std::size_t j = gaps.size(); j-- > 0;) {
    Lanes sum = y[gaps[j]];
    for (std::size_t k = j + 1; k < gaps.size(); ++k)
      LEPSKI_EACH_LANE(i) sum[i] -= root[packed(k, j)][i] * y[gaps[k]][i];
    LEPSKI_EACH_LANE(i) y[gaps[j]][i] = sum[i] * root[packed(j, j)][i];
  }
  Lanes square{};
  const Lanes* entry = batch.whitener.data();
  for (std::size_t j = 0; j < batch.centre.size(); ++j) {
    Lanes z{};
    for (std::size_t k = 0; k <= j; ++k, ++entry) LEPSKI_EACH_LANE(i) z[i] += (*entry)[i] * y[k][i];
    LEPSKI_EACH_LANE(i) square[i] += z[i] * z[i];
  }
  const double power = 0.5 * (degrees + static_cast<double>(observed.size()));
  const double unit = 1.0 / degrees;
  double top = -1e300;
#pragma omp simd reduction(max : top)
  for (std::size_t i = 0; i < lane_count; ++i) {
    batch.stretch[i] = 1.0 + unit * (square[i] < 1e300 ? square[i] : 1e300);
    batch.share[i] = batch.log_partial_peak[i] - power * simd_log(batch.stretch[i]);
    top = batch.share[i] > top ? batch.share[i] : top;
  }
  return top;
}

/// Turns log-densities, of which `top` is the largest, into shares. Returns the log of their sum.
LEPSKI_CLONES double share_out(std::span<Batch> batches, double top) {
  double total = 0.0;
  for (Batch& batch : batches) {
#pragma omp simd reduction(+ : total)
    for (std::size_t i = 0; i < lane_count; ++i) {
      const double below = batch.share[i] - top;
      total += batch.share[i] = below > -40.0 ? simd_exp(below) : 0.0;
    }
  }
  const double unit = 1.0 / total;
  for (Batch& batch : batches) LEPSKI_EACH_LANE(i) batch.share[i] *= unit;
  return top + simd_log(total);
}

}  // namespace

PartialSum::PartialSum(const StudentMixture& mixture, std::size_t dimension)
    : degrees_(mixture.degrees), batches_(blocks_for(mixture.weights.size())) {
  for (std::size_t axes = 0; axes <= dimension; ++axes)
    log_peaks_.push_back(student_log_peak(degrees_, axes));
  const std::size_t count = mixture.weights.size();
  for (std::size_t b = 0; b < batches_.size(); ++b) {
    Batch& batch = batches_[b];
    batch.centre = batch.offsets = std::vector<Lanes>(dimension);
    batch.whitener = batch.precision = std::vector<Lanes>(packed(dimension, 0));
    load_block(mixture.centres, b, batch.centre);
    load_triangles(mixture.factors, dimension, b, batch.precision.data());
    const Lanes log_volumes =
        invert_lower(batch.precision.data(), dimension, batch.whitener.data());
    fill_precision(batch);
    for (std::size_t i = 0, c = b * lane_count; i < lane_count; ++i, ++c)
      batch.log_peak[i] = c < count ? std::log(mixture.weights[c]) - log_volumes[i] : -1e300;
  }
}

bool PartialSum::has_gaps_of(std::span<const double> row) const {
  const auto is_gap = [&](std::size_t j) { return std::isnan(row[j]); };
  return gaps_.size() + observed_.size() == row.size() && std::ranges::all_of(gaps_, is_gap) &&
         std::ranges::none_of(observed_, is_gap);
}

void PartialSum::set_gaps(std::span<const double> row) {
  gaps_.clear();
  observed_.clear();
  for (std::size_t j = 0; j < row.size(); ++j)
    (std::isnan(row[j]) ? gaps_ : observed_).push_back(j);
  for (Batch& batch : batches_) {
    batch.root.resize(std::max(batch.root.size(), packed(gaps_.size(), 0)));
    factorise(batch, gaps_, log_peaks_[observed_.size()]);
  }
}

double PartialSum::condition(std::span<const double> row) {
  if (!has_gaps_of(row)) set_gaps(row);
  double top = -infinity;
  for (Batch& batch : batches_)
    top = std::max(top, complete(batch, row.data(), observed_, gaps_, degrees_));
  return share_out(batches_, top);
}

std::vector<double> PartialSum::draw(std::span<const double> uniforms) const {
  std::size_t chosen = 0;
  double left = uniforms[0];
  for (std::size_t c = 0; c < batches_.size() * lane_count && left > 0.0; ++c) {
    const double share = batches_[c / lane_count].share[c % lane_count];
    if (share > 0.0) chosen = c;
    left -= share;
  }
  const Batch& batch = batches_[chosen / lane_count];
  const std::size_t i = chosen % lane_count;
  const auto normal = [&](std::size_t k) {
    return normal_quantile(uniforms[k], -infinity, infinity);
  };
  // Wilson and Hilferty's (1931) cube root of a chi-squared variable.
  const double freedom = degrees_ + static_cast<double>(observed_.size());
  const double variance = 2.0 / (9.0 * freedom);
  const double cube_root = std::max(1.0 - variance + std::sqrt(variance) * normal(1), 0.1);
  const double scale = std::sqrt(degrees_ * batch.stretch[i] / (freedom * std::pow(cube_root, 3)));
  std::vector<double> values(gaps_.size());
  for (std::size_t j = values.size(); j-- > 0;) {
    values[j] = scale * normal(2 + j);
    for (std::size_t k = j + 1; k < values.size(); ++k)
      values[j] -= batch.root[packed(k, j)][i] * values[k];
    values[j] *= batch.root[packed(j, j)][i];
  }
  for (std::size_t j = 0; j < values.size(); ++j)
    values[j] += batch.centre[gaps_[j]][i] + batch.offsets[gaps_[j]][i];
  return values;
}

}  // namespace lepski::inline mixture
