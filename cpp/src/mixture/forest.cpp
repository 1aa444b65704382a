#include "mixture/forest.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/median.hpp"
#include "base/products.hpp"
#include "base/random.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"
#include "field/student_sum.hpp"
#include "mixture/tree.hpp"

namespace lepski::inline mixture {
namespace {

// The trees come in rounds. Each round deals the points into folds, and each of its trees leaves
// one fold out.
constexpr std::size_t folds = 3;

// The first levels keep one component. Each is shrunk to the last, and the first to a diagonal.
constexpr std::size_t unsplit_levels = 2;

// Growth ends after this many levels that gain less than `least_gain` nats a row over the best, or
// one more while each component has `plentiful_points`.
constexpr std::size_t patience = 2;
constexpr double least_gain = 0.004;
constexpr std::size_t plentiful_points = 400;

/// Points whose columns have the median 0 and about the spread 1, and whose weights sum to 1.
struct Standardised {
  WeightedPoints points;
  std::vector<double> centre, scales;

  explicit Standardised(const WeightedPoints& rows)
      : points(rows), centre(median_point(rows.points, rows.dimension)) {
    const std::size_t dimension = rows.dimension;
    for (std::size_t j = 0; j < dimension; ++j) {
      std::vector<double> distances;
      for (std::size_t e = j; e < rows.points.size(); e += dimension) {
        const double distance = std::abs(rows.points[e] - centre[j]) +
                                (rows.extents.empty() ? 0.0 : 0.25 * rows.extents[e]);
        if (distance > 0.0) distances.push_back(distance);
      }
      scales.push_back(distances.empty() ? 1.0 : 1.5 * median_of(std::move(distances)));
      for (std::size_t e = j; e < rows.points.size(); e += dimension) {
        points.points[e] = std::clamp((rows.points[e] - centre[j]) / scales[j], -1e100, 1e100);
        if (!rows.extents.empty()) points.extents[e] = std::min(rows.extents[e] / scales[j], 1e100);
      }
    }
    const double total = std::reduce(rows.weights.begin(), rows.weights.end());
    for (double& weight : points.weights) weight /= total;
    for (double& square : points.squared_weights) square = square / total / total;
  }

  /// Adds a tree's mixture to an average in the rows' own units.
  void append(const StudentMixture& tree, double share, StudentMixture& average) const {
    const std::size_t dimension = centre.size();
    average.degrees = tree.degrees;
    for (const double weight : tree.weights) average.weights.push_back(share * weight);
    for (std::size_t e = 0; e < tree.centres.size(); ++e) {
      const std::size_t j = e % dimension;
      average.centres.push_back(centre[j] + scales[j] * tree.centres[e]);
      for (std::size_t k = 0; k < dimension; ++k)
        average.factors.push_back(scales[j] * tree.factors[e * dimension + k]);
    }
  }
};

/// The log of the mean of the exponentials, point by point, into the first row.
LEPSKI_CLONES void average_logs(std::span<std::vector<double>> logs, double offset) {
  constexpr std::size_t tile = 256;
  const auto count = static_cast<double>(logs.size());
  for (std::size_t first = 0; first < logs[0].size(); first += tile) {
    const std::size_t length = std::min(tile, logs[0].size() - first);
    std::array<double, tile> top;
    std::array<double, tile> sum{};
    top.fill(-1e300);
    for (const std::vector<double>& own : logs) {
#pragma omp simd
      for (std::size_t i = 0; i < length; ++i) top[i] = std::max(top[i], own[first + i]);
    }
    for (const std::vector<double>& own : logs) {
#pragma omp simd
      for (std::size_t i = 0; i < length; ++i) sum[i] += simd_exp(own[first + i] - top[i]);
    }
#pragma omp simd
    for (std::size_t i = 0; i < length; ++i)
      logs[0][first + i] = offset + top[i] + simd_log(sum[i] / count);
  }
}

class Forest {
 public:
  Forest(const WeightedPoints& rows, std::size_t rounds) : frame_(rows), left_out_(rounds * folds) {
    for (std::size_t round = 0; round < rounds; ++round) {
      Random random(0, round);
      std::vector<std::uint32_t> order(rows.size());
      std::iota(order.begin(), order.end(), 0U);
      random.shuffle(order);
      for (std::size_t fold = 0; fold < folds; ++fold) {
        std::vector<std::uint32_t> bag;
        for (std::size_t i = 0; i < order.size(); ++i)
          (i % folds == fold ? left_out_[trees_.size()] : bag).push_back(order[i]);
        trees_.emplace_back(frame_.points, std::move(bag), Random(1, trees_.size()));
      }
    }
  }

  ForestLevel next_level(std::size_t most) {
    const WeightedPoints& points = frame_.points;
    std::vector<StudentMixture> mixtures(trees_.size());
    std::vector<std::vector<double>> logs(trees_.size() / folds,
                                          std::vector<double>(points.size()));
    const std::size_t grain = 1 + 4000 / (points.points.size() + 1);
    parallel_for(trees_.size(), grain, [&](std::size_t begin, std::size_t end, int) {
      for (std::size_t t = begin; t < end; ++t) {
        trees_[t].grow(most);
        mixtures[t] = trees_[t].mixture();
        std::vector<double> unseen;
        unseen.reserve(left_out_[t].size() * points.dimension);
        for (const std::uint32_t i : left_out_[t]) {
          for (const double x : points.point(i)) unseen.push_back(x);
        }
        std::vector<double> found(left_out_[t].size());
        StudentSum(mixtures[t], points.dimension).log_values(unseen, found);
        for (std::size_t i = 0; i < found.size(); ++i) logs[t / folds][left_out_[t][i]] = found[i];
      }
    });
    double log_volume = 0.0;
    for (const double scale : frame_.scales) log_volume += std::log(scale);
    average_logs(logs, -log_volume);
    ForestLevel level{.mixture = {}, .held_out = std::move(logs[0])};
    for (const StudentMixture& tree : mixtures)
      frame_.append(tree, 1.0 / static_cast<double>(trees_.size()), level.mixture);
    return level;
  }

  /// The mean gain of one level over another. No point counts for more than a few nats, or a wild
  /// one would decide.
  [[nodiscard]] double gain(const ForestLevel& level, const ForestLevel& other) const {
    const double most = 5.0 + static_cast<double>(frame_.centre.size());
    double sum = 0.0;
    for (std::size_t i = 0; i < level.held_out.size(); ++i)
      sum +=
          frame_.points.weights[i] * std::clamp(level.held_out[i] - other.held_out[i], -most, most);
    return sum;
  }

 private:
  Standardised frame_;
  std::vector<Tree> trees_;
  std::vector<std::vector<std::uint32_t>> left_out_;  ///< For each tree.
};

}  // namespace

std::vector<ForestLevel> grow_forest(const WeightedPoints& rows, const ForestEffort& effort) {
  const std::size_t rounds = std::max<std::size_t>((effort.trees + folds - 1) / folds, 1);
  Forest forest(rows, rounds);
  std::vector<ForestLevel> levels;
  while (levels.size() < unsplit_levels) levels.push_back(forest.next_level(1));
  std::size_t best = levels.size() - 1;
  for (;;) {
    const std::size_t size = levels.back().mixture.weights.size();
    if (10 * size > 9 * rounds * folds * effort.most_components) break;
    ForestLevel level = forest.next_level(effort.most_components);
    if (10 * level.mixture.weights.size() < 11 * size) break;
    if (forest.gain(level, levels[best]) > least_gain) best = levels.size();
    const bool plentiful =
        rows.size() * rounds * folds > plentiful_points * level.mixture.weights.size();
    levels.push_back(std::move(level));
    if (levels.size() - best > (plentiful ? patience + 1 : patience)) break;
  }
  return levels;
}

}  // namespace lepski::inline mixture
