#include "field/student_box.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/quasi_random.hpp"
#include "base/threads.hpp"
#include "field/student_tail.hpp"

namespace lepski::inline field {
namespace {

// The quasi-random points that the components share, for each axis after the first, up to three.
constexpr double points_per_axis = 4096.0;

/// Genz and Bretz's (1999) separation of variables. Given the earlier axes, the next is a Student
/// variable with one more degree of freedom, and is drawn inside its side of the box.
class Separation {
 public:
  Separation(double degrees, std::size_t axes)
      : degrees_(degrees),
        lower_(axes),
        upper_(axes),
        phases_(axes),
        draws_(axes),
        factor_(axes * axes) {
    for (std::size_t j = 0; j < axes; ++j) laws_.emplace_back(degrees + static_cast<double>(j));
  }

  /// One quasi-random point of a component, whose centre has been taken from the sides.
  void add(double weight, std::span<const Bounds> sides, const Matrix& factor,
           std::span<const double> phases) {
    weights_[filled_] = weight;
    for (std::size_t j = 0; j < sides.size(); ++j) {
      lower_[j][filled_] = sides[j].lower;
      upper_[j][filled_] = sides[j].upper;
      // Folding makes the integrand periodic, which speeds convergence.
      if (j < phases.size()) phases_[j][filled_] = std::abs(2.0 * phases[j] - 1.0);
      for (std::size_t k = 0; k <= j; ++k) factor_[j * sides.size() + k][filled_] = factor(j, k);
    }
    if (++filled_ == lane_count) flush();
  }

  [[nodiscard]] double total() {
    flush();
    return total_;
  }

 private:
  void flush() {
    const std::size_t axes = laws_.size();
    Lanes squared_radius;
    squared_radius.fill(degrees_);
    for (std::size_t j = 0; j < axes; ++j) {
      Lanes shift{};
      for (std::size_t k = 0; k < j; ++k)
        LEPSKI_EACH_LANE(i) shift[i] += factor_[j * axes + k][i] * draws_[k][i];
      Lanes radius;
      LEPSKI_EACH_LANE(i) {
        radius[i] = std::sqrt(squared_radius[i]);
        const double unit = 1.0 / (radius[i] * factor_[j * axes + j][i]);
        lower_[j][i] = (lower_[j][i] - shift[i]) * unit;
        upper_[j][i] = (upper_[j][i] - shift[i]) * unit;
      }
      const auto [sign, below, mass] = TurnedIntervals(laws_[j], lower_[j], upper_[j]);
      for (std::size_t i = 0; i < lane_count; ++i) weights_[i] *= mass[i];
      if (j + 1 == axes) break;
      Lanes drawn;
      for (std::size_t i = 0; i < lane_count; ++i) drawn[i] = below[i] + phases_[j][i] * mass[i];
      drawn = laws_[j].quantile(drawn);
      for (std::size_t i = 0; i < lane_count; ++i) {
        draws_[j][i] = std::clamp(sign[i] * radius[i] * drawn[i], -1e100, 1e100);
        squared_radius[i] += draws_[j][i] * draws_[j][i];
      }
    }
    total_ += std::reduce(weights_.begin(), weights_.begin() + std::exchange(filled_, 0U));
  }

  double degrees_;
  std::vector<StudentTail> laws_;
  Lanes weights_{};
  std::vector<Lanes> lower_, upper_, phases_, draws_, factor_;
  std::size_t filled_ = 0;
  double total_ = 0.0;
};

/// For each component in turn, its share inside the side of the box on each of `axes`.
std::vector<double> side_shares(const StudentMixture& mixture, std::span<const Bounds> box,
                                std::span<const std::size_t> axes) {
  const StudentTail law(mixture.degrees);
  std::vector<double> shares(mixture.weights.size() * axes.size());
  for (std::size_t first = 0; first < shares.size(); first += lane_count) {
    const std::size_t count = std::min(lane_count, shares.size() - first);
    Lanes lower{};
    Lanes upper{};
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t j = axes[(first + i) % axes.size()];
      const std::size_t entry = (first + i) / axes.size() * box.size() + j;
      const double* row = &mixture.factors[entry * box.size()];
      const double scale =
          std::sqrt(mixture.degrees * std::inner_product(row, row + j + 1, row, 0.0));
      lower[i] = (box[j].lower - mixture.centres[entry]) / scale;
      upper[i] = (box[j].upper - mixture.centres[entry]) / scale;
    }
    std::copy_n(TurnedIntervals(law, lower, upper).mass.begin(), count, &shares[first]);
  }
  return shares;
}

/// Frechet's bounds on the share inside the box, given those inside its sides.
Bounds share_bounds(std::span<const double> shares) {
  double outside = 0.0;
  for (const double share : shares) outside += 1.0 - share;
  return {std::max(1.0 - outside, 0.0), std::ranges::min(shares)};
}

}  // namespace

double student_box_mass(const StudentMixture& mixture, std::span<const Bounds> box, double share) {
  std::vector<std::size_t> axes;
  for (std::size_t j = 0; j < box.size(); ++j) {
    if (!is_open(box[j])) axes.push_back(j);
  }
  const std::vector<double>& weights = mixture.weights;
  if (axes.empty()) return std::reduce(weights.begin(), weights.end());
  const std::size_t cuts = axes.size();
  const std::vector<double> shares = side_shares(mixture, box, axes);
  if (cuts == 1) return std::inner_product(weights.begin(), weights.end(), shares.begin(), 0.0);

  // The points go where the bounds leave the most doubt.
  std::vector<double> doubts;
  for (std::size_t c = 0; c < weights.size(); ++c) {
    const Bounds range = share_bounds({&shares[c * cuts], cuts});
    doubts.push_back(std::sqrt(weights[c] * std::max(range.upper - range.lower, 0.0)));
  }
  const double points_per_doubt = share * points_per_axis *
                                  std::min(static_cast<double>(cuts - 1), 3.0) /
                                  (std::reduce(doubts.begin(), doubts.end()) + 1e-200);
  Separation separation(mixture.degrees, cuts);
  QuasiRandom sequence(cuts - 1);
  std::vector<std::size_t> order(cuts);
  std::vector<Bounds> sides(cuts);
  std::vector<double> phases;
  const std::size_t area = box.size() * box.size();
  for (std::size_t c = 0; c < weights.size(); ++c) {
    check_interrupt();
    // The tightest sides go first, since the first is exact.
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::stable_sort(order, {}, [&](std::size_t k) { return shares[c * cuts + k]; });
    for (std::size_t k = 0; k < cuts; ++k) {
      const std::size_t j = order[k] = axes[order[k]];
      const double centre = mixture.centres[c * box.size() + j];
      sides[k] = {box[j].lower - centre, box[j].upper - centre};
    }
    const Matrix factor = factor_for_axes({&mixture.factors[c * area], area}, box.size(), order);
    const int count = 1 + static_cast<int>(points_per_doubt * doubts[c]);
    const double offset = sequence.next().front();
    for (int k = 0; k < count; ++k) {
      phases = sequence.next();
      phases.front() = (k + offset) / count;
      separation.add(weights[c] / count, sides, factor, phases);
    }
  }
  return separation.total();
}

}  // namespace lepski::inline field
