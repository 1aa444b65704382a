// The projection of a signed estimate onto densities.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/linear_algebra.hpp"
#include "base/threads.hpp"
#include "field/direct_field.hpp"
#include "field/field_queries.hpp"
#include "field/pieces.hpp"

namespace lepski::inline field {
namespace {

constexpr double floor_share = 1e-9;
constexpr int max_newton_steps = 40;
constexpr std::size_t max_constraints = 10;
using Vector = std::array<double, max_constraints>;
using Powers = std::array<std::size_t, max_lattice_dimension>;

/// Clipping alone would erase thin tails and leave the ripples' crests, which moves the mean and
/// the variance. So each positive coefficient c becomes max(0, c - give q(x)), for the quadratic q
/// that restores the moments. This is the L_2 projection, except that `give` is at most c, so that
/// no mass appears where the estimate has none. q maximises a concave dual, by Newton's method.
class MomentProjection {
 public:
  MomentProjection(const Patch& patch, const Field& field)
      : patch_(patch), depth_(-std::ranges::min(patch.coefficients)) {
    for (std::size_t power = 0; power < 3; ++power) {
      tables_[power] = index_integrals(patch, field, static_cast<int>(power));
    }
    powers_.push_back({});
    const auto open = [&](std::size_t j) { return !patch.limits[j].periodic; };
    for (std::size_t j = 0; j < field.dimension; ++j) {
      if (open(j)) powers_.emplace_back()[j] = 1;
    }
    linear_terms_ = powers_.size();
    for (std::size_t j = 0; j < field.dimension; ++j) {
      for (std::size_t k = 0; k <= j; ++k) {
        if (!open(j) || !open(k)) continue;
        ++powers_.emplace_back()[j];
        ++powers_.back()[k];
      }
    }
    gather();
  }

  /// Gives up the covariance, and then the mean, where no density on these nodes has them.
  [[nodiscard]] std::vector<double> coefficients() const {
    std::optional<Vector> multipliers;
    for (const std::size_t terms : {powers_.size(), linear_terms_, std::size_t{1}}) {
      if (!multipliers && target_[0] > 0.0) multipliers = solve(terms);
    }
    std::vector<double> result(patch_.coefficients.size());
    for (const Node& node : nodes_)
      result[node.index] = moved(node, multipliers.value_or(Vector{}));
    return result;
  }

 private:
  struct Node {
    std::size_t index;
    double value, give, volume;
    Vector features;  ///< The mean of each monomial under the node's B-spline.
  };

  void gather() {
    const double top = std::max(depth_, std::ranges::max(patch_.coefficients));
    for (std::size_t index = 0; index < patch_.coefficients.size(); ++index) {
      const double value = patch_.coefficients[index] / top;
      if (std::abs(value) < 1e-13) continue;
      const Shape at = node_index(patch_.lattice, index);
      Node node{index, value, std::min(value, std::max(depth_ / top, 1e-6)), 1.0, {}};
      for (std::size_t m = 0; m < powers_.size(); ++m) {
        node.features[m] = 1.0;
        for (std::size_t j = 0; j < patch_.lattice.dimension; ++j) {
          node.features[m] *= tables_[powers_[m][j]][j][at[j]];
        }
        target_[m] += value * node.features[m];
        scale_[m] += std::abs(value * node.features[m]);
      }
      node.volume = node.features[0];
      if (value <= 0.0 || node.volume <= 0.0) continue;
      for (double& feature : node.features) feature /= node.volume;
      nodes_.push_back(node);
    }
    unit_ = top;
  }

  [[nodiscard]] double moved(const Node& node, const Vector& multipliers) const {
    double level = 0.0;
    for (std::size_t m = 0; m < powers_.size(); ++m) level += multipliers[m] * node.features[m];
    return unit_ * std::max(0.0, node.value - node.give * level);
  }

  /// The dual's gradient, which is by how much each moment is off, and its curvature.
  Vector excess(const Vector& multipliers, Matrix& curvature) const {
    Vector sums{};
    std::ranges::fill(curvature.values, 0.0);
    for (const Node& node : nodes_) {
      const double amount = node.volume * moved(node, multipliers) / unit_;
      for (std::size_t m = 0; m < curvature.size && amount > 0.0; ++m) {
        sums[m] += amount * node.features[m];
        const double slope = node.volume * node.give * node.features[m];
        for (std::size_t k = 0; k <= m; ++k) curvature(m, k) += slope * node.features[k];
      }
    }
    for (std::size_t m = 0; m < curvature.size; ++m) {
      sums[m] -= target_[m];
      for (std::size_t k = 0; k < m; ++k) curvature(k, m) = curvature(m, k);
    }
    return sums;
  }

  [[nodiscard]] std::optional<Vector> solve(std::size_t terms) const {
    Vector multipliers{};
    Matrix curvature(terms);
    for (int step = 0; step < max_newton_steps; ++step) {
      check_interrupt();
      Vector change = excess(multipliers, curvature);
      bool settled = true;
      for (std::size_t m = 0; m < terms; ++m)
        settled = settled && std::abs(change[m]) <= 1e-9 * scale_[m];
      if (settled) return multipliers;
      const std::optional<Matrix> factor = cholesky(curvature);
      if (!factor) break;
      solve_cholesky(*factor, std::span(change).first(terms));
      for (std::size_t m = 0; m < terms; ++m) multipliers[m] += change[m];
    }
    return std::nullopt;
  }

  const Patch& patch_;
  double depth_;
  double unit_ = 1.0;
  std::array<AxisFactors, 3> tables_;
  std::vector<Powers> powers_;
  std::size_t linear_terms_ = 1;
  std::vector<Node> nodes_;
  Vector target_{}, scale_{};
};

}  // namespace

Field projected(const Surface& surface, double target) {
  Field field = surface.field;
  if (surface.direct) add_direct_sum(field, *surface.direct);
  for (Patch& patch : field.patches) {
    if (std::ranges::min(patch.coefficients) >= 0.0) continue;
    patch.coefficients = MomentProjection(patch, field).coefficients();
  }
  for (NormalKernels& kernels : field.kernels) {
    for (double& weight : kernels.weights) weight = std::max(weight, 0.0);
  }
  normalise(field, target);
  add_floor(field, floor_share);
  return field;
}

}  // namespace lepski::inline field
