#include "mixture/partial_expectation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/threads.hpp"
#include "sample/gaps.hpp"

namespace lepski::inline mixture {
namespace {

using Batch = PartialSum::Batch;
using Sums = PartialExpectation::Sums;

/// `discount` is (nu + |o|) / (nu + d), by which fewer cells say less of a row's scale.
LEPSKI_CLONES void add_row(const Batch& batch, double weight, double squared_weight,
                           double discount, Sums& sums) {
  const Lanes* y = batch.offsets.data();
  Lanes* product = sums.products.data();
  Lanes discounted;
  LEPSKI_EACH_LANE(i) {
    sums.pending[i] += weight * batch.share[i];
    sums.squared_weight[i] += squared_weight * batch.share[i];
    (*product)[i] += discounted[i] = discount * weight * batch.share[i] / batch.stretch[i];
  }
  for (std::size_t j = 0; j < batch.offsets.size(); ++j) {
    Lanes own;
    ++product;
    LEPSKI_EACH_LANE(i)(*product)[i] += own[i] = discounted[i] * y[j][i];
    for (std::size_t k = 0; k <= j; ++k) {
      ++product;
      LEPSKI_EACH_LANE(i)(*product)[i] += own[i] * y[k][i];
    }
  }
}

/// Adds P_mm^-1 for the pending rows: the sum of r r^T over the rows r of the root's inverse.
LEPSKI_CLONES void add_spread(const Batch& batch, std::span<const std::size_t> gaps,
                              double discount, Lanes* row, Sums& sums) {
  const Lanes* root = batch.root.data();
  for (std::size_t r = 0; r < gaps.size(); ++r) {
    row[r] = root[packed(r, r)];
    for (std::size_t j = r; j-- > 0;) {
      Lanes sum{};
      for (std::size_t k = j + 1; k <= r; ++k)
        LEPSKI_EACH_LANE(i) sum[i] -= row[k][i] * root[packed(k, j)][i];
      LEPSKI_EACH_LANE(i) row[j][i] = sum[i] * root[packed(j, j)][i];
    }
    for (std::size_t j = 0; j <= r; ++j) {
      Lanes own;
      LEPSKI_EACH_LANE(i) own[i] = discount * sums.pending[i] * row[j][i];
      for (std::size_t k = 0; k <= j; ++k) {
        Lanes& product = sums.products[packed(gaps[j] + 1, gaps[k] + 1)];
        LEPSKI_EACH_LANE(i) product[i] += own[i] * row[k][i];
      }
    }
  }
  LEPSKI_EACH_LANE(i) {
    sums.weight[i] += sums.pending[i];
    sums.pending[i] = 0.0;
  }
}

LEPSKI_CLONES void add_powers(const Batch& batch, const double* row, double weight, Lanes* powers) {
  Lanes own;
  LEPSKI_EACH_LANE(i) own[i] = weight * batch.share[i] / batch.stretch[i] / batch.stretch[i];
  for (std::size_t j = 0; j < batch.offsets.size(); ++j) {
    if (std::isnan(row[j])) continue;
    Lanes term = own;
    for (std::size_t k = 0; k < 5; ++k) {
      LEPSKI_EACH_LANE(i) {
        powers[5 * j + k][i] += term[i];
        term[i] *= batch.offsets[j][i];
      }
    }
  }
}

}  // namespace

PartialExpectation::PartialExpectation(const WeightedPoints& points,
                                       std::vector<std::uint32_t> chosen)
    : points_(&points),
      chosen_(std::move(chosen)),
      rows_per_weight_(rows_per_weight(points, chosen_)) {
  std::ranges::stable_sort(chosen_, has_earlier_gaps,
                           [&](std::uint32_t i) { return points.point(i); });
}

void PartialExpectation::assign(const StudentMixture& mixture) {
  const std::size_t dimension = points_->dimension;
  const auto batches = mixture_.emplace(mixture, dimension).batches();
  sums_.assign(batches.size(),
               {.products = std::vector<Lanes>(packed(dimension + 1, 0)), .powers = {}});
  const double unit = 1.0 / (mixture.degrees + static_cast<double>(dimension));
  std::vector<Lanes> scratch(dimension);
  for (std::size_t n = 0; n < chosen_.size(); ++n) {
    if (n % 256 == 0) check_interrupt();
    const std::uint32_t i = chosen_[n];
    mixture_->condition(points_->point(i));
    const auto gaps = mixture_->gaps();
    const bool last =
        n + 1 == chosen_.size() || !mixture_->has_gaps_of(points_->point(chosen_[n + 1]));
    for (std::size_t b = 0; b < batches.size(); ++b) {
      add_row(batches[b], points_->weights[i], points_->squared_weights[i],
              1.0 - unit * static_cast<double>(gaps.size()), sums_[b]);
      if (last) add_spread(batches[b], gaps, unit * mixture.degrees, scratch.data(), sums_[b]);
    }
  }
}

void PartialExpectation::add_sums(std::size_t component, ComponentSums& sums) const {
  const Sums& own = sums_[component / lane_count];
  const std::size_t i = component % lane_count;
  sums.weight += own.weight[i];
  sums.squared_weight += own.squared_weight[i];
  for (std::size_t j = 0; j < sums.products.size; ++j) {
    for (std::size_t k = 0; k <= j; ++k) sums.products(j, k) += own.products[packed(j, k)][i];
  }
}

void PartialExpectation::add_lumpiness(std::size_t component, std::span<double> scores) {
  if (sums_[0].powers.empty()) {
    for (Sums& sums : sums_) sums.powers.resize(5 * scores.size());
    for (const std::uint32_t i : chosen_) {
      mixture_->condition(points_->point(i));
      for (std::size_t b = 0; b < sums_.size(); ++b) {
        add_powers(mixture_->batches()[b], points_->point(i).data(), points_->weights[i],
                   sums_[b].powers.data());
      }
    }
  }
  for (std::size_t j = 0; j < scores.size(); ++j) {
    std::array<double, 5> powers{};
    for (std::size_t k = 0; k < 5; ++k)
      powers[k] = sums_[component / lane_count].powers[5 * j + k][component % lane_count];
    scores[j] += rows_per_weight_ * lumpiness(powers);
  }
}

}  // namespace lepski::inline mixture
