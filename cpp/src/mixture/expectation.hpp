// The E step of a mixture's EM algorithm.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/lanes.hpp"
#include "field/student_sum.hpp"
#include "lepski/matrix.hpp"
#include "lepski/weighted_points.hpp"

namespace lepski::inline mixture {

/// Sums over the points, each times its weight and its responsibility to one component.
struct ComponentSums {
  double weight = 0.0;
  double squared_weight = 0.0;          ///< With the points' squared weights instead.
  std::vector<double> squared_extents;  ///< On each axis; empty if the points have none.
  /// The lower triangle of the sum of u (1, y)(1, y)^T, where y is the point less the component's
  /// centre, and u = 1 / (1 + q / nu) discounts the far points.
  Matrix products;

  /// Moves the centre to the discounted mean, and sets the lower triangle of the scatter about
  /// that.
  void move_to_moments(std::span<double> centre, Matrix& scatter) const;
};

/// Points so far from their component that its EM steps all but ignore them.
struct FarPoints {
  double weight = 0.0, rows = 0.0;
  std::vector<double> first;
};

/// The evidence that values are not one symmetric hump, from the weighted sums of their powers 0 to
/// 4: Jarque and Bera's statistic, where only a flat top's kurtosis counts.
double lumpiness(const std::array<double, 5>& sums);

/// Kish's number of the points at `chosen`, over their weight.
double rows_per_weight(const WeightedPoints& points, std::span<const std::uint32_t> chosen);

/// Points in blocks of neighbours, and for each component the blocks that it reaches. So a step
/// costs little more with hundreds of components than with ten.
class Expectation {
 public:
  /// Of every point, in order. Each component reaches them all.
  explicit Expectation(const WeightedPoints& points);

  /// Of the points at `chosen`, for Student mixtures that stay near `guide`.
  Expectation(const WeightedPoints& points, std::span<const std::uint32_t> chosen,
              const StudentSum& guide);

  /// From now on, component k reaches what component sources[k] did.
  void inherit(std::span<const std::size_t> sources);

  /// Shares the points out. A component loses for good the blocks where it has next to no share.
  void assign(const StudentSum& mixture);

  /// These three go by the points' order, so they suit only the first constructor.
  void log_densities(const StudentSum& mixture, std::span<double> logs) const;
  void set_weights(std::span<const double> weights);
  [[nodiscard]] std::vector<double> shares_of(std::size_t component) const;

  /// By the latest shares. The next call overwrites the result.
  ComponentSums& sums(std::size_t component, std::span<const double> centre);

  /// Adds that of a component's rows on each axis, by the latest shares.
  void add_lumpiness(std::size_t component, std::span<const double> centre,
                     std::span<double> scores) const;

  /// Adds the points that a component holds only because no other is nearer.
  void add_far_points(std::size_t component, FarPoints& found) const;

 private:
  Expectation(const WeightedPoints& points, std::size_t count, double least_share);
  void pack(const WeightedPoints& points, std::span<const std::uint32_t> order,
            std::size_t components);

  std::size_t dimension_;
  /// A block holds the coordinates, the weight, the squared weight, and any squared extents.
  std::size_t stride_;
  double least_share_, rows_per_weight_ = 1.0;
  std::vector<Lanes> blocks_;
  std::vector<std::vector<std::uint32_t>> reached_;
  /// For each component in turn and each block that it reaches.
  std::vector<Lanes> shares_, discounts_;
  std::vector<std::size_t> starts_;
  std::vector<Lanes> closest_, units_, totals_, tile_;
  ComponentSums sums_;
};

}  // namespace lepski::inline mixture
