#include "select/contraction.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"

namespace lepski::inline select {
namespace {

constexpr std::size_t highest_power = 4;

std::vector<LevelPair> level_pairs(std::size_t levels, Family family) {
  std::vector<LevelPair> pairs;
  pairs.reserve(levels * levels);
  for (std::size_t first = 0; first < levels; ++first) {
    for (std::size_t second = 0; second < (family == Family::join ? first + 1 : levels); ++second) {
      // The join is eta itself for every h up to eta.
      const bool shared = family == Family::join && first == second;
      pairs.push_back({first, second, shared ? 0 : first, first});
    }
  }
  return pairs;
}

/// The two filters of a term on one axis, and how far both reach.
struct Weights {
  const double* first;
  const double* second;
  std::size_t length;

  Weights(const AxisFilters& axis, const LevelPair& pair, Powers powers)
      : first(axis.filter(pair.first, powers.first)),
        second(axis.filter(pair.second, powers.second)),
        length(axis.length(pair, powers)) {}

  double operator[](std::size_t k) const { return first[k] * second[k]; }
};

/// sums[r * stride] = the weighted sum of row r.
LEPSKI_CLONES void weigh_rows(const double* rows, std::size_t count, std::size_t width,
                              const Weights& weights, double* sums, std::size_t stride) {
  const double* first = weights.first;
  const double* second = weights.second;
  const std::size_t length = weights.length;
  for (std::size_t r = 0; r < count; ++r) {
    const double* row = rows + r * width;
    std::array<double, 4> lanes{};
    for (std::size_t k = 0; k < length; k += 4) {
      for (std::size_t i = 0; i < 4; ++i) lanes[i] += row[k + i] * (first[k + i] * second[k + i]);
    }
    sums[r * stride] = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
  }
}

/// sum += scale * the weighted sum of the rows, which are padded.
LEPSKI_CLONES void add_rows(const double* __restrict rows, std::size_t width,
                            const Weights& weights, double scale, double* __restrict sum) {
  std::size_t k = 0;
  for (; k + 4 <= weights.length; k += 4) {
    const std::array<double, 4> w{scale * weights[k], scale * weights[k + 1],
                                  scale * weights[k + 2], scale * weights[k + 3]};
    const double* row = rows + k * width;
    for (std::size_t start = 0; start < width; start += row_block) {
#pragma omp simd
      for (std::size_t i = start; i < start + row_block; ++i) {
        sum[i] += w[0] * row[i] + w[1] * row[width + i] + w[2] * row[2 * width + i] +
                  w[3] * row[3 * width + i];
      }
    }
  }
  for (; k < weights.length; ++k) {
    const double weight = scale * weights[k];
    for (std::size_t start = 0; start < width; start += row_block) {
#pragma omp simd
      for (std::size_t i = start; i < start + row_block; ++i)
        sum[i] += weight * rows[k * width + i];
    }
  }
}

LEPSKI_CLONES void add_scaled(const double* row, std::size_t width, double scale, double* sum) {
#pragma omp simd
  for (std::size_t i = 0; i < width; ++i) sum[i] += scale * row[i];
}

}  // namespace

AxisFilters::AxisFilters()
    : lengths_{1}, starts_{row_block}, values_((highest_power + 1) * row_block, 1.0), pairs_(1) {}

AxisFilters::AxisFilters(const Filter& kernel, std::span<const double> bandwidths,
                         double frequency_step, std::size_t frequencies, Family family)
    : pairs_(level_pairs(bandwidths.size(), family)) {
  const double cutoff = kernel.cutoff;
  std::size_t total = 0;
  for (const double bandwidth : bandwidths) {
    const double passed = cutoff / (bandwidth * frequency_step) + 1.0;
    lengths_.push_back(
        static_cast<std::size_t>(std::min(passed, static_cast<double>(frequencies))));
    width_ = std::max(width_, lengths_.back());
    total += highest_power * padded(lengths_.back());
  }
  std::vector<double> grid(padded(width_));
  for (std::size_t k = 0; k < grid.size(); ++k) grid[k] = static_cast<double>(k) * frequency_step;

  values_.assign(grid.size(), 1.0);
  values_.resize(grid.size() + total);
  std::size_t start = grid.size();
  for (std::size_t level = 0; level < bandwidths.size(); ++level) {
    starts_.push_back(start);
    const std::size_t stride = padded(lengths_[level]);
    const std::vector<double> filter = kernel.weights({grid.data(), stride}, bandwidths[level]);
    for (std::size_t k = 0; k < lengths_[level]; ++k) {
      double power = 1.0;
      for (std::size_t e = 0; e < highest_power; ++e) {
        values_[start + e * stride + k] = power *= filter[k];
      }
    }
    start += highest_power * stride;
  }
}

std::size_t AxisFilters::length(const LevelPair& pair, Powers powers) const {
  return std::min(powers.first == 0 ? width_ : lengths_[pair.first],
                  powers.second == 0 ? width_ : lengths_[pair.second]);
}

const double* AxisFilters::filter(std::size_t level, std::size_t power) const {
  return values_.data() + (power == 0 ? 0 : starts_[level] + (power - 1) * padded(lengths_[level]));
}

double contract(const Folded& spectrum, const Filters& filters,
                const std::array<LevelPair, max_lattice_dimension>& pairs, Powers powers) {
  const Weights outer(filters[0], pairs[0], powers);
  const Weights middle(filters[1], pairs[1], powers);
  const Weights inner(filters[2], pairs[2], powers);
  const std::size_t width = padded(filters[2].width());
  std::vector<double> sums(middle.length);
  double total = 0.0;
  for (std::size_t i = 0; i < outer.length; ++i) {
    weigh_rows(&spectrum[i * filters[1].width() * width], sums.size(), width, inner, sums.data(),
               1);
    for (std::size_t j = 0; j < middle.length; ++j) total += outer[i] * middle[j] * sums[j];
  }
  return total;
}

Contraction::Contraction(const Folded& spectrum, const Filters& filters, Powers powers)
    : filters_(&filters), powers_(powers), row_length_(padded(filters[2].pairs().size())) {
  if (single()) {
    tabulate_single(spectrum);
    return;
  }
  const std::size_t count = filters[0].width() * filters[1].width();
  rows_.resize(count * row_length_);
  slab_.resize(filters[1].width() * row_length_);
  double* column = rows_.data();
  for (const LevelPair& pair : filters[2].pairs()) {
    weigh_rows(spectrum.data(), count, padded(filters[2].width()), {filters[2], pair, powers},
               column++, row_length_);
  }
}

void Contraction::tabulate_single(const Folded& spectrum) {
  const auto& [outer, middle, inner] = *filters_;
  const std::size_t count = outer.width() * middle.width();
  const std::size_t width = padded(inner.levels());
  std::vector<double> rows(count * width);
  for (std::size_t k = 0; k < inner.levels(); ++k) {
    weigh_rows(spectrum.data(), count, padded(inner.width()), {inner, {k, k}, powers_}, &rows[k],
               width);
  }
  rows_.resize(outer.levels() * middle.levels() * row_length_);
  std::vector<double> slab;
  std::vector<double> sums;
  for (std::size_t i = 0; i < outer.levels(); ++i) {
    slab.assign(middle.width() * width, 0.0);
    add_rows(rows.data(), slab.size(), {outer, {i, i}, powers_}, 1.0, slab.data());
    for (std::size_t j = 0; j < middle.levels(); ++j) {
      sums.assign(width, 0.0);
      add_rows(slab.data(), width, {middle, {j, j}, powers_}, 1.0, sums.data());
      by_candidate_.insert(by_candidate_.end(), sums.data(), sums.data() + inner.levels());
      double* row = &rows_[(i * middle.levels() + j) * row_length_];
      for (const LevelPair& pair : inner.pairs()) *row++ = sums[level(pair)];
    }
  }
}

void Contraction::start_slab(const LevelPair& pair) {
  slab_level_ = level(pair);
  if (single()) return;
  std::ranges::fill(slab_, 0.0);
  add_rows(rows_.data(), slab_.size(), {(*filters_)[0], pair, powers_}, 1.0, slab_.data());
}

void Contraction::add_row(const LevelPair& pair, double scale, double* row) const {
  const AxisFilters& middle = (*filters_)[1];
  if (single()) {
    const std::size_t index = slab_level_ * middle.levels() + level(pair);
    add_scaled(&rows_[index * row_length_], row_length_, scale, row);
  } else {
    add_rows(slab_.data(), row_length_, {middle, pair, powers_}, scale, row);
  }
}

}  // namespace lepski::inline select
