#include "mixture/expectation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/batched_algebra.hpp"
#include "base/products.hpp"
#include "base/threads.hpp"
#include "field/reach_index.hpp"

namespace lepski::inline mixture {
namespace {

// A component reaches a block if, at some point of it, it has this share of the likeliest one's
// density. A fifth of it takes 30% longer and gains nothing.
constexpr double least_share = 0.05;

// With fewer components than this, each reaches every block.
constexpr std::size_t least_sparse = 6;

// Student's law in four columns puts one row in 250,000 past this discount.
constexpr double far_discount = 0.01;

constexpr std::size_t tile_blocks = 16;

using Bits = std::array<std::uint64_t, lane_count>;

/// For each point of a block, its two likeliest components and, as bits, all that reach it.
LEPSKI_CLONES void find_neighbours(const StudentSum& guide, const Lanes* block, double least_ratio,
                                   Lanes* closeness, Bits& first, Bits& second, Bits* reaching) {
  // Positive doubles sort as their bits do, and the lowest bits make room for the component.
  constexpr std::int64_t label = 0xffff;
  std::array<std::int64_t, lane_count> best{};
  std::array<std::int64_t, lane_count> next{};
  with_constant(guide.dimension(), [&](auto axes) LEPSKI_INLINE_LAMBDA {
    for (std::size_t k = 0; k < guide.size(); ++k) guide.closeness(axes, k, block, closeness[k]);
  });
  for (std::size_t k = 0; k < guide.size(); ++k) {
    LEPSKI_EACH_LANE(i) {
      const auto own =
          (std::bit_cast<std::int64_t>(closeness[k][i]) & ~label) | static_cast<std::int64_t>(k);
      const std::int64_t loser = own < best[i] ? own : best[i];
      best[i] = own > best[i] ? own : best[i];
      next[i] = loser > next[i] ? loser : next[i];
    }
  }
  Lanes least;
  LEPSKI_EACH_LANE(i) {
    least[i] = least_ratio * std::bit_cast<double>(best[i]);
    first[i] = static_cast<std::uint64_t>(best[i] & label);
    second[i] = static_cast<std::uint64_t>(next[i] & label);
  }
  for (std::size_t word = 0; word * 64 < guide.size(); ++word) {
    Bits bits{};
    for (std::size_t k = word * 64; k < std::min(word * 64 + 64, guide.size()); ++k) {
      const std::uint64_t bit = std::uint64_t{1} << (k % 64);
      LEPSKI_EACH_LANE(i) bits[i] |= closeness[k][i] > least[i] ? bit : 0U;
    }
    reaching[word] = bits;
  }
}

/// A stable counting sort by keys below `limit`.
void sort_by(std::vector<std::uint32_t>& order, std::span<const std::uint32_t> keys,
             std::size_t limit) {
  std::vector<std::uint32_t> starts(limit + 1);
  for (const std::uint32_t key : keys) ++starts[key + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> sorted(order.size());
  for (const std::uint32_t i : order) sorted[starts[keys[i]]++] = i;
  order = std::move(sorted);
}

/// Orders the points by their two likeliest components, and lists the blocks that each reaches.
std::vector<std::vector<std::uint32_t>> arrange(const WeightedPoints& points,
                                                std::vector<std::uint32_t>& chosen,
                                                const StudentSum& guide) {
  const std::size_t count = chosen.size();
  const std::size_t words = (guide.size() + 63) / 64;
  const double least_ratio = std::pow(least_share, 1.0 / guide.power());
  std::vector<std::uint32_t> likeliest(count);
  std::vector<std::uint32_t> runner_up(count);
  std::vector<Bits> reaching(blocks_for(count) * words);
  std::vector<Lanes> block(points.dimension);
  std::vector<Lanes> closeness(guide.size());
  for (std::size_t start = 0; start < count; start += lane_count) {
    const std::size_t size = std::min(lane_count, count - start);
    for (std::size_t i = 0; i < size; ++i) {
      const auto point = points.point(chosen[start + i]);
      for (std::size_t j = 0; j < point.size(); ++j) block[j][i] = point[j];
    }
    Bits first;
    Bits second;
    find_neighbours(guide, block.data(), least_ratio, closeness.data(), first, second,
                    &reaching[start / lane_count * words]);
    std::copy_n(first.begin(), size, &likeliest[start]);
    std::copy_n(second.begin(), size, &runner_up[start]);
  }
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0U);
  sort_by(order, runner_up, guide.size());
  sort_by(order, likeliest, guide.size());

  std::vector<std::vector<std::uint32_t>> reached(guide.size());
  for (std::uint32_t b = 0; b < blocks_for(count); ++b) {
    for (std::size_t word = 0; word < words; ++word) {
      std::uint64_t bits = 0;
      for (std::size_t i = b * lane_count; i < std::min((b + 1) * lane_count, count); ++i)
        bits |= reaching[order[i] / lane_count * words + word][order[i] % lane_count];
      for_each_bit(bits, word, [&](std::size_t k) { reached[k].push_back(b); });
    }
  }
  for (std::uint32_t& i : order) i = chosen[i];
  chosen = std::move(order);
  return reached;
}

LEPSKI_CLONES void fill_closeness(const StudentSum& sum, std::size_t component,
                                  std::span<const std::uint32_t> reached, const Lanes* blocks,
                                  std::size_t stride, Lanes* closeness, Lanes* closest) {
  with_constant(sum.dimension(), [&](auto axes) LEPSKI_INLINE_LAMBDA {
    for (const std::uint32_t b : reached) {
      Lanes& own = *closeness++;
      sum.closeness(axes, component, blocks + b * stride, own);
      LEPSKI_EACH_LANE(i) closest[b][i] = own[i] > closest[b][i] ? own[i] : closest[b][i];
    }
  });
}

LEPSKI_CLONES void invert(std::span<Lanes> values) {
  for (Lanes& own : values) LEPSKI_EACH_LANE(i) own[i] = 1.0 / (own[i] + 1e-305);
}

/// Turns closeness into discounts, and adds the densities to the totals. Returns how many blocks
/// the component still reaches, which are moved to the front.
LEPSKI_CLONES std::size_t fill_shares(const StudentSum& sum, std::size_t component, double least,
                                      std::span<std::uint32_t> reached, const Lanes* units,
                                      Lanes* discounts, Lanes* shares, Lanes* totals) {
  const double remoteness = sum.is_normal() ? 0.0 : sum.remoteness(component);
  const double level = sum.is_normal() ? 1.0 : 0.0;
  std::size_t kept = 0;
  for (std::size_t r = 0; r < reached.size(); ++r) {
    const std::uint32_t b = reached[kept] = reached[r];
    Lanes& share = shares[kept];
    sum.raise(discounts[r], units[b], share);
    LEPSKI_EACH_LANE(i) {
      totals[b][i] += share[i];
      discounts[kept][i] = level + remoteness * discounts[r][i];
    }
    double summed = 0.0;
#pragma omp simd reduction(+ : summed)
    for (std::size_t i = 0; i < lane_count / 2; ++i) summed += share[i] + share[i + lane_count / 2];
    kept += summed > least ? 1U : 0U;
  }
  return kept;
}

LEPSKI_CLONES void fill_logs(const StudentSum& sum, const Lanes* closest,
                             const Lanes* inverse_totals, std::span<double> logs) {
  for (std::size_t b = 0; b < blocks_for(logs.size()); ++b) {
    Lanes values;
    LEPSKI_EACH_LANE(i) values[i] = 1.0 / inverse_totals[b][i];
    sum.log_value(closest[b], values, values);
    std::copy_n(values.begin(), std::min(lane_count, logs.size() - b * lane_count),
                &logs[b * lane_count]);
  }
}

/// The sums of points without extents, on so few axes that they stay in registers.
template <std::size_t axes>
LEPSKI_INLINE void sum_unrolled(std::span<const std::uint32_t> reached, const Lanes* blocks,
                                std::size_t stride, const double* centre, const Lanes* shares,
                                const Lanes* discounts, const Lanes* units, ComponentSums& sums) {
  constexpr std::size_t width = lane_count / 2;
  constexpr std::size_t entries = packed(axes + 1, 0);
  alignas(Lanes) std::array<std::array<double, width>, entries + 2> totals;
  each_below(Constant<entries + 2>{}, [&](auto e) LEPSKI_INLINE_LAMBDA { totals[e] = {}; });
  for (std::size_t r = 0; r < reached.size(); ++r) {
    const Lanes* block = blocks + reached[r] * stride;
    const Lanes& unit = units[reached[r]];
    each_below(Constant<2>{}, [&](auto half) LEPSKI_INLINE_LAMBDA {
      LEPSKI_INDEPENDENT
      for (std::size_t lane = 0; lane < width; ++lane) {
        const std::size_t i = half * width + lane;
        const double share = shares[r][i] * unit[i];
        const double weight = share * block[axes][i];
        const double discounted = weight * discounts[r][i];
        totals[0][lane] += discounted;
        totals[entries][lane] += weight;
        totals[entries + 1][lane] += share * block[axes + 1][i];
        std::array<double, axes> y;
        each_below(Constant<axes>{}, [&](auto j) LEPSKI_INLINE_LAMBDA {
          y[j] = block[j][i] - centre[j];
          const double own = discounted * y[j];
          totals[packed(j + 1, 0)][lane] += own;
          each_below(Constant<j + 1>{}, [&](auto k) LEPSKI_INLINE_LAMBDA {
            totals[packed(j + 1, k + 1)][lane] += own * y[k];
          });
        });
      }
    });
  }
  const auto total = [&](std::size_t e) LEPSKI_INLINE_LAMBDA {
    const auto& t = totals[e];
    return ((t[0] + t[4]) + (t[2] + t[6])) + ((t[1] + t[5]) + (t[3] + t[7]));
  };
  sums.weight = total(entries);
  sums.squared_weight = total(entries + 1);
  each_below(Constant<axes + 1>{}, [&](auto j) LEPSKI_INLINE_LAMBDA {
    each_below(Constant<j + 1>{}, [&](auto k) LEPSKI_INLINE_LAMBDA {
      sums.products.values[j * (axes + 1) + k] = total(packed(j, k));
    });
  });
}

LEPSKI_CLONES void sum_few_axes(std::span<const std::uint32_t> reached, const Lanes* blocks,
                                std::size_t stride, std::span<const double> centre,
                                const Lanes* shares, const Lanes* discounts, const Lanes* units,
                                ComponentSums& sums) {
  with_constant(centre.size(), [&]<typename Axes>(Axes) LEPSKI_INLINE_LAMBDA {
    if constexpr (!std::is_integral_v<Axes>)
      sum_unrolled<Axes::value>(reached, blocks, stride, centre.data(), shares, discounts, units,
                                sums);
  });
}

/// Lays some blocks end to end, as the rows 1 and y and then their weights, and adds to the sums
/// that need no products.
LEPSKI_CLONES void fill_tile(std::span<const std::uint32_t> reached, const Lanes* blocks,
                             std::size_t stride, std::span<const double> centre,
                             const Lanes* shares, const Lanes* discounts, const Lanes* units,
                             Lanes* tile, ComponentSums& sums) {
  const std::size_t length = reached.size();
  const std::size_t dimension = centre.size();
  Lanes weight{};
  Lanes squared{};
  for (std::size_t r = 0; r < length; ++r) {
    const Lanes* block = blocks + reached[r] * stride;
    Lanes own;
    LEPSKI_EACH_LANE(i) {
      const double share = shares[r][i] * units[reached[r]][i];
      weight[i] += own[i] = share * block[dimension][i];
      squared[i] += share * block[dimension + 1][i];
      tile[r][i] = 1.0;
      tile[(dimension + 1) * length + r][i] = own[i] * discounts[r][i];
    }
    for (std::size_t j = 0; j < dimension; ++j) {
      const double middle = centre[j];
      LEPSKI_EACH_LANE(i) tile[(j + 1) * length + r][i] = block[j][i] - middle;
    }
    for (std::size_t j = 0; j < sums.squared_extents.size(); ++j) {
      double sum = 0.0;
#pragma omp simd reduction(+ : sum)
      for (std::size_t i = 0; i < lane_count; ++i) sum += own[i] * block[dimension + 2 + j][i];
      sums.squared_extents[j] += sum;
    }
  }
  sums.weight += std::reduce(weight.begin(), weight.end());
  sums.squared_weight += std::reduce(squared.begin(), squared.end());
}

/// Sums of the powers 0 to 4 of one axis less `centre`, under weights that hold the discount twice.
LEPSKI_CLONES std::array<double, 5> power_sums(std::span<const std::uint32_t> reached,
                                               const Lanes* axis, const Lanes* weights,
                                               std::size_t stride, double centre,
                                               const Lanes* shares, const Lanes* discounts,
                                               const Lanes* units) {
  std::array<Lanes, 5> sums{};
  for (std::size_t r = 0; r < reached.size(); ++r) {
    const std::size_t b = reached[r];
    LEPSKI_EACH_LANE(i) {
      const double y = axis[b * stride][i] - centre;
      double term =
          weights[b * stride][i] * shares[r][i] * units[b][i] * discounts[r][i] * discounts[r][i];
      sums[0][i] += term;
      sums[1][i] += term *= y;
      sums[2][i] += term *= y;
      sums[3][i] += term *= y;
      sums[4][i] += term * y;
    }
  }
  std::array<double, 5> totals{};
  for (std::size_t k = 0; k < 5; ++k) totals[k] = std::reduce(sums[k].begin(), sums[k].end());
  return totals;
}

}  // namespace

double lumpiness(const std::array<double, 5>& sums) {
  const double mean = sums[1] / sums[0];
  const double variance = sums[2] / sums[0] - mean * mean;
  if (!(variance > 1e-6 * mean * mean + 1e-20)) return 0.0;
  const double third = sums[3] / sums[0] - mean * (3.0 * variance + mean * mean);
  const double fourth =
      sums[4] / sums[0] - mean * (4.0 * third + mean * (6.0 * variance + mean * mean));
  const double flatness = std::max(3.0 - fourth / variance / variance, 0.0);
  return sums[0] * (std::pow(third / variance, 2) / variance / 6.0 + flatness * flatness / 24.0);
}

double rows_per_weight(const WeightedPoints& points, std::span<const std::uint32_t> chosen) {
  double weight = 0.0;
  double squared_weight = 0.0;
  for (const std::uint32_t i : chosen) {
    weight += points.weights[i];
    squared_weight += points.squared_weights[i];
  }
  return weight / (squared_weight + 1e-300);
}

void ComponentSums::move_to_moments(std::span<double> centre, Matrix& scatter) const {
  const double unit = 1.0 / products(0, 0);
  const auto shift = [&](std::size_t j) { return unit * products(j + 1, 0); };
  for (std::size_t j = 0; j < centre.size(); ++j) {
    centre[j] += shift(j);
    for (std::size_t k = 0; k <= j; ++k)
      scatter(j, k) = unit * products(j + 1, k + 1) - shift(j) * shift(k);
  }
}

Expectation::Expectation(const WeightedPoints& points, std::size_t count, double least_share)
    : dimension_(points.dimension),
      stride_(dimension_ + 2 + (points.extents.empty() ? 0 : dimension_)),
      least_share_(least_share),
      blocks_(blocks_for(count) * stride_),
      tile_((dimension_ + 2) * tile_blocks),
      sums_{.squared_extents = std::vector<double>(stride_ - dimension_ - 2),
            .products = Matrix(dimension_ + 1)} {}

Expectation::Expectation(const WeightedPoints& points) : Expectation(points, points.size(), 0.0) {
  std::vector<std::uint32_t> order(points.size());
  std::iota(order.begin(), order.end(), 0U);
  pack(points, order, 1);
}

Expectation::Expectation(const WeightedPoints& points, std::span<const std::uint32_t> chosen,
                         const StudentSum& guide)
    : Expectation(points, chosen.size(), least_share) {
  std::vector<std::uint32_t> order(chosen.begin(), chosen.end());
  if (guide.size() >= least_sparse) reached_ = arrange(points, order, guide);
  pack(points, order, guide.size());
}

/// Components with no list of blocks yet reach them all.
void Expectation::pack(const WeightedPoints& points, std::span<const std::uint32_t> order,
                       std::size_t components) {
  std::vector<std::uint32_t> all(blocks_for(order.size()));
  std::iota(all.begin(), all.end(), 0U);
  reached_.resize(components, all);
  rows_per_weight_ = rows_per_weight(points, order);
  // The last point fills any room, with no weight.
  for (std::size_t i = 0; i < blocks_for(order.size()) * lane_count; ++i) {
    const std::size_t index = order[std::min(i, order.size() - 1)];
    Lanes* field = &blocks_[i / lane_count * stride_];
    const auto put = [&](double value) { (*field++)[i % lane_count] = value; };
    for (const double x : points.point(index)) put(x);
    put(i < order.size() ? points.weights[index] : 0.0);
    put(i < order.size() ? points.squared_weights[index] : 0.0);
    for (std::size_t j = 0; j < sums_.squared_extents.size(); ++j)
      put(std::pow(points.extents[index * dimension_ + j], 2));
  }
}

void Expectation::inherit(std::span<const std::size_t> sources) {
  std::vector<std::vector<std::uint32_t>> reached;
  reached.reserve(sources.size());
  for (const std::size_t source : sources) reached.push_back(reached_[source]);
  reached_ = std::move(reached);
}

void Expectation::assign(const StudentSum& mixture) {
  check_interrupt();
  starts_.assign(1, 0);
  for (const auto& reached : reached_) starts_.push_back(starts_.back() + reached.size());
  shares_.resize(std::max(shares_.size(), starts_.back()));
  discounts_.resize(shares_.size());
  closest_.assign(blocks_.size() / stride_, {});
  totals_.assign(closest_.size(), {});
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    fill_closeness(mixture, k, reached_[k], blocks_.data(), stride_, discounts_.data() + starts_[k],
                   closest_.data());
  }
  units_ = closest_;
  invert(units_);
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    reached_[k].resize(fill_shares(mixture, k, least_share_, reached_[k], units_.data(),
                                   discounts_.data() + starts_[k], shares_.data() + starts_[k],
                                   totals_.data()));
  }
  invert(totals_);
}

void Expectation::log_densities(const StudentSum& mixture, std::span<double> logs) const {
  fill_logs(mixture, closest_.data(), totals_.data(), logs);
}

void Expectation::set_weights(std::span<const double> weights) {
  for (std::size_t i = 0; i < weights.size(); ++i)
    blocks_[i / lane_count * stride_ + dimension_][i % lane_count] = weights[i];
}

std::vector<double> Expectation::shares_of(std::size_t component) const {
  std::vector<double> shares(totals_.size() * lane_count);
  for (std::size_t b = 0; b < totals_.size(); ++b) {
    LEPSKI_EACH_LANE(i)
    shares[b * lane_count + i] = shares_[starts_[component] + b][i] * totals_[b][i];
  }
  return shares;
}

ComponentSums& Expectation::sums(std::size_t component, std::span<const double> centre) {
  const std::span<const std::uint32_t> reached = reached_[component];
  if (dimension_ <= most_unrolled && sums_.squared_extents.empty()) {
    sum_few_axes(reached, blocks_.data(), stride_, centre, shares_.data() + starts_[component],
                 discounts_.data() + starts_[component], totals_.data(), sums_);
    return sums_;
  }
  sums_.weight = sums_.squared_weight = 0.0;
  std::ranges::fill(sums_.squared_extents, 0.0);
  std::ranges::fill(sums_.products.values, 0.0);
  for (std::size_t first = 0; first < reached.size(); first += tile_blocks) {
    const std::size_t length = std::min(tile_blocks, reached.size() - first);
    const std::size_t start = starts_[component] + first;
    fill_tile(reached.subspan(first, length), blocks_.data(), stride_, centre, &shares_[start],
              &discounts_[start], totals_.data(), tile_.data(), sums_);
    add_weighted_products(tile_[0].data(),
                          {tile_[(dimension_ + 1) * length].data(), length * lane_count},
                          sums_.products);
  }
  return sums_;
}

void Expectation::add_lumpiness(std::size_t component, std::span<const double> centre,
                                std::span<double> scores) const {
  const std::size_t start = starts_[component];
  for (std::size_t j = 0; j < dimension_ && !reached_[component].empty(); ++j) {
    const auto sums = power_sums(reached_[component], &blocks_[j], &blocks_[dimension_], stride_,
                                 centre[j], &shares_[start], &discounts_[start], totals_.data());
    scores[j] += rows_per_weight_ * lumpiness(sums);
  }
}

void Expectation::add_far_points(std::size_t component, FarPoints& found) const {
  for (std::size_t r = 0, k = starts_[component]; r < reached_[component].size(); ++r, ++k) {
    const std::size_t b = reached_[component][r];
    const Lanes* block = &blocks_[b * stride_];
    for (std::size_t i = 0; i < lane_count; ++i) {
      if (discounts_[k][i] > far_discount || shares_[k][i] * totals_[b][i] < 0.5) continue;
      found.weight += block[dimension_][i];
      found.rows += rows_per_weight_ * block[dimension_][i];
      for (std::size_t j = found.first.size(); j < dimension_; ++j)
        found.first.push_back(block[j][i]);
    }
  }
}

}  // namespace lepski::inline mixture
