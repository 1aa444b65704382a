#include "lepski/direct_sum.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>

#include "base/threads.hpp"
#include "field/direct/constants.hpp"
#include "field/direct/prepared_sum.hpp"
#include "field/direct/summation.hpp"
#include "select/candidates.hpp"
#include "select/printed_majorants.hpp"
#include "select/sweep.hpp"

namespace lepski {
namespace {

/// The pointwise rule's choices at some points, and what it chose between.
struct Tile {
  std::vector<double> estimates;  ///< One row of points for each candidate.
  std::vector<double> majorants;
  std::vector<std::uint32_t> chosen;
};

class LocalSelector {
 public:
  LocalSelector(const DirectSum& sum, std::size_t queries)
      : candidates_{sum.local.candidates, sum.local.isotropic},
        summation_(sum, queries * candidates_.size()),
        sweep_(candidates_, sum.local.constants == Constants::theory
                                ? SweepConstants{}
                                : field::tuning::direct_sweep) {
    for (std::size_t c = 0; c < candidates_.size(); ++c) {
      const std::vector<double> bandwidth = candidates_.bandwidth(c);
      smoothers_.push_back(summation_.smoother(bandwidth));
      majorants_.push_back(sum.local.constants == Constants::theory
                               ? printed_pointwise_majorant(sum.local, bandwidth, sum.total_weight)
                               : PointwiseMajorant{1.0, field::tuning::direct_step_share *
                                                            smoothers_[c].largest_step});
    }
  }

  [[nodiscard]] const Candidates& candidates() const { return candidates_; }

  [[nodiscard]] Tile select(std::span<const double> points, std::span<double> comparison = {},
                            std::span<double> penalty = {}) const {
    Tile tile;
    for (std::size_t c = 0; c < smoothers_.size(); ++c) {
      const Summation::Sums sums = summation_.at(smoothers_[c], points);
      tile.estimates.insert(tile.estimates.end(), sums.values.begin(), sums.values.end());
      for (const double variance : sums.variances) {
        tile.majorants.push_back(majorants_[c].factor * std::sqrt(variance) + majorants_[c].floor);
      }
    }
    tile.chosen.resize(points.size() / candidates_.axes.size());
    PointwiseSweep(sweep_).select(tile.estimates, tile.majorants, tile.chosen, comparison, penalty);
    return tile;
  }

  /// Calls record(point's index, its candidate, that candidate's estimate), from several threads.
  template <typename Record>
  void for_each(std::span<const double> points, const Record& record) const {
    constexpr std::size_t tile_size = 32;
    const std::size_t dimension = candidates_.axes.size();
    parallel_for(points.size() / dimension, tile_size,
                 [&](std::size_t begin, std::size_t end, int) {
                   const std::size_t count = end - begin;
                   const Tile tile = select(points.subspan(begin * dimension, count * dimension));
                   for (std::size_t q = 0; q < count; ++q) {
                     record(begin + q, tile.chosen[q], tile.estimates[tile.chosen[q] * count + q]);
                   }
                 });
  }

 private:
  Candidates candidates_;
  Summation summation_;
  PointwiseSweep sweep_;
  std::vector<Summation::Smoother> smoothers_;
  std::vector<PointwiseMajorant> majorants_;
};

}  // namespace

PreparedSum field::prepared(const DirectSum& sum, std::size_t queries) {
  if (sum.local.candidates.empty()) {
    auto summation = std::make_shared<Summation>(sum, queries);
    return [summation, smoother = summation->smoother(sum.bandwidth)](
               std::span<const double> points) { return summation->at(smoother, points).values; };
  }
  return
      [selector = std::make_shared<LocalSelector>(sum, queries)](std::span<const double> points) {
        std::vector<double> found(points.size() / selector->candidates().axes.size());
        selector->for_each(
            points, [&](std::size_t q, std::size_t, double estimate) { found[q] = estimate; });
        return found;
      };
}

std::vector<double> DirectSum::values(std::span<const double> points) const {
  return prepared(*this, points.size() / sample.dimension())(points);
}

std::vector<double> DirectSum::bandwidths_at(std::span<const double> points) const {
  const std::size_t dimension = sample.dimension();
  std::vector<double> found(points.size());
  if (local.candidates.empty()) {
    for (std::size_t i = 0; i < found.size(); ++i) found[i] = bandwidth[i % dimension];
    return found;
  }
  const LocalSelector selector(*this, points.size() / dimension);
  const std::vector<double> table = selector.candidates().table();
  selector.for_each(points, [&](std::size_t q, std::size_t chosen, double estimate) {
    for (std::size_t j = 0; j < dimension; ++j) {
      found[q * dimension + j] = std::isnan(estimate) ? estimate : table[chosen * dimension + j];
    }
  });
  return found;
}

Selection DirectSum::selection_at(std::span<const double> point) const {
  if (local.candidates.empty()) return {};
  const LocalSelector selector(*this, 1);
  std::vector<double> comparison(selector.candidates().size());
  std::vector<double> penalty(comparison.size());
  const Tile tile = selector.select(point.first(sample.dimension()), comparison, penalty);
  Selection table = choose(comparison, penalty, selector.candidates().table());
  table.chosen = tile.chosen.front();
  return table;
}

}  // namespace lepski
