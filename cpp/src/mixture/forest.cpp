#include "mixture/forest.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/median.hpp"
#include "base/random.hpp"
#include "base/simd.hpp"
#include "base/threads.hpp"
#include "field/student_images.hpp"
#include "field/student_sum.hpp"
#include "mixture/noise_parts.hpp"
#include "mixture/partial_sum.hpp"
#include "mixture/tree.hpp"
#include "sample/gaps.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline mixture {
namespace {

// The first levels keep one component. Each is shrunk to the last, and the first to a diagonal.
constexpr std::size_t unsplit_levels = 2;

// Growth ends after this many levels that gain less than `least_gain` nats a row over the best, or
// one more while each component has `plentiful_points`. A patience of 1 loses 0.006 on real tables.
constexpr std::size_t patience = 2;
constexpr double least_gain = 0.004;
constexpr std::size_t plentiful_points = 400;

// It ends at once on a loss this large, which comes only when the rows have run out.
constexpr double hopeless = 0.05;

// A level's degrees of freedom are the EM's times 3 to a power in this range. Light tails gain 0.3
// nats a row on a normal law in 30 columns.
constexpr int heaviest_tails = -1;
constexpr int lightest_tails = 3;

// Lighter tails are tried only while each component has this many points.
constexpr std::size_t ample_points = 100;

// The laws of the noise share this many normal parts, within these limits for each.
constexpr std::size_t all_noise_parts = 48;
constexpr std::size_t fewest_noise_parts = 3;
constexpr std::size_t most_noise_parts = 12;

/// Points whose columns have the median 0 and about the spread 1, and whose weights sum to 1.
class Standardised {
 public:
  Standardised(const Sample& sample, std::span<const Bounds> given)
      : data{pooled(sample), {}, {}},
        bounds(given.begin(), given.end()),
        centre_(sample.dimension()) {
    WeightedPoints& points = data.points;
    data.gaps = has_gaps(points.points);
    log_volumes.resize(points.size());
    for (std::size_t j = 0; j < centre_.size(); ++j) {
      centre_[j] = median(j);
      const double log_scale = std::log(scales_.emplace_back(spread(j)));
      for (std::size_t i = 0, e = j; i < points.size(); ++i, e += centre_.size()) {
        if (std::isnan(points.points[e])) continue;
        log_volumes[i] += log_scale;
        points.points[e] = std::clamp((points.points[e] - centre_[j]) / scales_[j], -1e100, 1e100);
        if (!points.extents.empty())
          points.extents[e] = std::min(points.extents[e] / scales_[j], 1e100);
      }
    }
    for (std::size_t j = 0; j < bounds.size(); ++j) {
      for (double* end : {&bounds[j].lower, &bounds[j].upper})
        *end = (*end - centre_[j]) / scales_[j];
    }
    const double total = total_weight(points);
    for (double& weight : points.weights) weight /= total;
    for (double& square : points.squared_weights) square = square / total / total;
    Matrix units(centre_.size());
    for (std::size_t j = 0; j < units.size; ++j) units(j, j) = 1.0 / scales_[j];
    const std::size_t parts =
        std::clamp(all_noise_parts / sample.groups.size(), fewest_noise_parts, most_noise_parts);
    for (const auto& [own, noise] : sample.groups) {
      data.ends.push_back(own.size() + (data.ends.empty() ? 0 : data.ends.back()));
      data.noise.push_back(noise.none()
                               ? NormalMixture{}
                               : noise_parts(noise.mapped(units.values), units.size, parts));
    }
  }

  /// Adds a tree's mixture to an average in the rows' own units.
  void append(const StudentMixture& tree, double share, StudentMixture& average) const {
    const std::size_t dimension = centre_.size();
    average.degrees = tree.degrees;
    for (const double weight : tree.weights) average.weights.push_back(share * weight);
    for (std::size_t e = 0; e < tree.centres.size(); ++e) {
      const std::size_t j = e % dimension;
      average.centres.push_back(centre_[j] + scales_[j] * tree.centres[e]);
      for (std::size_t k = 0; k < dimension; ++k)
        average.factors.push_back(scales_[j] * tree.factors[e * dimension + k]);
    }
  }

  GroupedPoints data;
  std::vector<Bounds> bounds;
  std::vector<double> log_volumes;  ///< Of the unit on each point's observed axes.

 private:
  [[nodiscard]] double median(std::size_t axis) const {
    std::vector<double> values;
    for (std::size_t e = axis; e < data.points.points.size(); e += centre_.size()) {
      if (!std::isnan(data.points.points[e])) values.push_back(data.points.points[e]);
    }
    return values.empty() ? 0.0 : median_of(std::move(values));
  }

  /// From the median distance to the centre, among the points that are not on it.
  [[nodiscard]] double spread(std::size_t axis) const {
    const WeightedPoints& points = data.points;
    std::vector<double> distances;
    for (std::size_t e = axis; e < points.points.size(); e += centre_.size()) {
      const double distance = std::abs(points.points[e] - centre_[axis]) +
                              (points.extents.empty() ? 0.0 : 0.25 * points.extents[e]);
      if (distance > 0.0) distances.push_back(distance);
    }
    return distances.empty() ? 1.0 : 1.5 * median_of(std::move(distances));
  }

  std::vector<double> centre_, scales_;
};

/// The mixture with about 3^tails times its degrees of freedom, and the scale that then fits.
StudentMixture with_tails(StudentMixture mixture, int tails) {
  const std::size_t dimension = mixture.centres.size() / mixture.weights.size();
  const double before = scale_per_variance(mixture.degrees, dimension);
  mixture.degrees = whole_power_degrees(
      std::clamp(mixture.degrees * std::pow(3.0, tails), 5.0, 200.0), dimension);
  const double widening = std::sqrt(scale_per_variance(mixture.degrees, dimension) / before);
  for (double& entry : mixture.factors) entry *= widening;
  return mixture;
}

/// The log of the mean of the exponentials, point by point and less `offsets`, into the first row.
LEPSKI_CLONES void average_logs(std::span<std::vector<double>> logs, const double* offsets) {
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
      logs[0][first + i] = top[i] + simd_log(sum[i] / count) - offsets[first + i];
  }
}

/// The trees come in rounds. Each round deals the points into folds, and each of its trees leaves
/// one fold out. Four folds gain 0.03 nats a row over three.
class Forest {
 public:
  Forest(const Sample& sample, std::size_t trees, std::span<const Bounds> bounds)
      : frame_(sample, bounds), folds_(trees % 4 == 0 ? 4 : 3) {
    while (trees_.size() < trees) {
      std::vector<std::uint32_t> order(frame_.data.points.size());
      std::iota(order.begin(), order.end(), 0U);
      Random(0, trees_.size()).shuffle(order);
      for (std::size_t fold = 0; fold < folds_; ++fold) {
        std::vector<std::uint32_t> bag;
        std::vector<std::uint32_t> rest;
        for (std::size_t i = 0; i < order.size(); ++i)
          (i % folds_ == fold ? rest : bag).push_back(order[i]);
        left_out_.push_back(frame_.data.by_group(rest));
        trees_.emplace_back(frame_.data, std::move(bag), Random(1, trees_.size()));
      }
    }
  }

  [[nodiscard]] std::size_t trees() const { return trees_.size(); }

  ForestLevel next_level(std::size_t most) {
    std::vector<StudentMixture> mixtures(trees());
    for_each_tree([&](std::size_t t) {
      trees_[t].grow(most);
      mixtures[t] = trees_[t].mixture();
    });
    ForestLevel level{.mixture = {}, .held_out = held_out(mixtures, tails_)};
    const auto try_tails = [&](int tails) {
      if (tails < (frame_.data.is_noisy() ? 0 : heaviest_tails) || tails > lightest_tails)
        return false;
      std::vector<double> other = held_out(mixtures, tails);
      if (!(gain(other, level.held_out) > 1e-9)) return false;
      level.held_out = std::move(other);
      tails_ = tails;
      return true;
    };
    // Tails lighten as components take over from them, and grow heavy again as those run short of
    // rows.
    const bool ample = level.held_out.size() > ample_points * (mixtures[0].weights.size() - 1);
    const int step = ample && try_tails(tails_ + 1) ? 1 : -1;
    while (try_tails(tails_ + step)) {
    }
    for (const StudentMixture& tree : mixtures)
      frame_.append(with_tails(tree, tails_), 1.0 / static_cast<double>(trees()), level.mixture);
    return level;
  }

  /// The mean gain in log-density. No point counts for more than a few nats an axis, or a wild one
  /// would decide.
  [[nodiscard]] double gain(std::span<const double> logs, std::span<const double> others) const {
    const WeightedPoints& points = frame_.data.points;
    const double most = 5.0 + static_cast<double>(points.dimension);
    double sum = 0.0;
    for (std::size_t i = 0; i < logs.size(); ++i)
      sum += points.weights[i] * std::clamp(logs[i] - others[i], -most, most);
    return sum;
  }

 private:
  void for_each_tree(const std::function<void(std::size_t)>& work) const {
    const std::size_t grain = 1 + 4000 / frame_.data.points.points.size();
    parallel_for(trees(), grain, [&](std::size_t begin, std::size_t end, int) {
      for (std::size_t t = begin; t < end; ++t) work(t);
    });
  }

  [[nodiscard]] std::vector<double> held_out(std::span<const StudentMixture> mixtures,
                                             int tails) const {
    const WeightedPoints& points = frame_.data.points;
    std::vector logs(trees() / folds_, std::vector<double>(points.size()));
    for_each_tree([&](std::size_t t) {
      const StudentMixture mixture = with_tails(mixtures[t], tails);
      for (std::size_t g = 0; g < left_out_[t].size(); ++g) {
        const std::vector<std::uint32_t>& unseen = left_out_[t][g];
        const StudentMixture observed =
            images_of(with_noise(mixture, frame_.data.noise[g]), frame_.bounds);
        if (frame_.data.gaps) {
          PartialSum sum(observed, points.dimension);
          for (const std::uint32_t i : unseen) logs[t / folds_][i] = sum.condition(points.point(i));
          continue;
        }
        std::vector<double> rows(unseen.size() * points.dimension);
        auto next = rows.begin();
        for (const std::uint32_t i : unseen) {
          for (const double x : points.point(i)) *next++ = x;
        }
        std::vector<double> found(unseen.size());
        StudentSum(observed, points.dimension).log_values(rows, found);
        for (std::size_t i = 0; i < found.size(); ++i) logs[t / folds_][unseen[i]] = found[i];
      }
    });
    average_logs(logs, frame_.log_volumes.data());
    return std::move(logs[0]);
  }

  Standardised frame_;
  std::size_t folds_;
  std::vector<Tree> trees_;
  std::vector<std::vector<std::vector<std::uint32_t>>> left_out_;  ///< By tree, and then by group.
  int tails_ = 0;
};

}  // namespace

std::vector<ForestLevel> grow_forest(const Sample& sample, const ForestEffort& effort,
                                     std::span<const Bounds> bounds) {
  Forest forest(sample, std::max<std::size_t>(effort.trees, 1), bounds);
  std::vector<ForestLevel> levels;
  while (levels.size() < unsplit_levels) levels.push_back(forest.next_level(1));
  std::size_t best = levels.size() - 1;
  for (;;) {
    const std::size_t before = levels.back().mixture.weights.size();
    if (10 * before > 9 * forest.trees() * effort.most_components) {
      // The limit kept the last level close to the one before, which would add half to the cost of
      // a query for 0.005 nats.
      if (levels.size() > unsplit_levels && best + 1 == levels.size())
        levels.erase(levels.end() - 2);
      break;
    }
    const ForestLevel& level = levels.emplace_back(forest.next_level(effort.most_components));
    const std::size_t size = level.mixture.weights.size();
    const double gain = forest.gain(level.held_out, levels[best].held_out);
    if (gain > least_gain) best = levels.size() - 1;
    const bool plentiful = level.held_out.size() * forest.trees() > plentiful_points * size;
    if (levels.size() - best > (plentiful ? patience + 1 : patience) || 10 * size < 12 * before ||
        gain < -hopeless)
      break;
  }
  return levels;
}

std::vector<ForestLevel> grow_forest(const WeightedPoints& rows, const ForestEffort& effort) {
  return grow_forest(Sample{{{rows, {}}}}, effort);
}

}  // namespace lepski::inline mixture
