// Mixtures of Pearson curves on a line of nodes, with their derivatives in every parameter.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lepski::inline automatic {

/// A curve whose log has the slope -u / (width (1 + skew u + tail u^2)), u = (x - mode) / width.
/// The family holds the normal, gamma, beta, inverse gamma and Student laws. It is normalised on
/// the nodes, so boundaries truncate it for free.
struct PearsonComponent {
  enum Parameter : std::uint8_t { log_weight, mode, log_width, skew, tail, lower_cut, upper_cut };

  std::array<double, 7> values{};
  std::array<bool, 7> free{true, true, true};
  /// The denominator is hypot(u, tail) + skew u instead: exponential tails, and a peak that is a
  /// cusp when `tail` is 0. This holds the Laplace law, and comes close to the logistic.
  bool peaked = false;
  /// A free cut ends the curve there with a logistic step, as steep as the nodes can show. These
  /// are added to the two steps' scales in quadrature.
  std::array<double, 2> cut_blurs{};

  [[nodiscard]] int cuts() const { return int{free[lower_cut]} + int{free[upper_cut]}; }
};

using PearsonMixture = std::vector<PearsonComponent>;

/// Equally spaced nodes. `least_width` is added to every width in quadrature.
struct NodeLine {
  double first = 0.0, step = 1.0;
  std::size_t count = 0;
  double least_width = 0.0;
  double least_rounding = 0.0;  ///< Of a cusp.

  [[nodiscard]] double width(const PearsonComponent& curve) const;
};

/// A mixture evaluated on the nodes.
class PearsonMasses {
 public:
  PearsonMasses(const PearsonMixture& mixture, const NodeLine& line);

  /// Sums to 1.
  [[nodiscard]] const std::vector<double>& total() const { return total_; }

  /// Writes the derivative of `total` in each free parameter, curve by curve, `stride` apart.
  void derivatives(const PearsonMixture& mixture, double* rows, std::size_t stride) const;

 private:
  NodeLine line_;
  std::vector<double> shares_, curves_, total_;
};

}  // namespace lepski::inline automatic
