// The jumps of one transform, and quadrature of the latent density across them.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/lazy.hpp"
#include "field/cumulative.hpp"
#include "field/evaluator.hpp"
#include "lepski/field.hpp"

namespace lepski::inline law {

/// A node of a quadrature rule on a latent axis.
struct Abscissa {
  double z, weight;
};
using Quadrature = std::vector<Abscissa>;

/// The Gauss-Legendre rule on (0, 1).
Quadrature gauss_legendre(std::size_t nodes);

/// The law of one axis of a latent field, with mass 1.
struct AxisLaw {
  Field field;
  Evaluator density;
  Cumulative cumulative;

  AxisLaw(const Field& latent, std::size_t axis);
};

class Jumps {
 public:
  /// `latent` must outlive this.
  Jumps(const Transform& transform, const Field& latent, std::size_t axis);

  /// The values of x at which the transform jumps, ascending.
  [[nodiscard]] const std::vector<double>& points() const { return points_; }
  [[nodiscard]] std::optional<std::size_t> find(double x) const;
  [[nodiscard]] const Bounds& span(std::size_t jump) const { return spans_[jump]; }  ///< Latent.

  /// The latent axis's own law, and the share of it inside a jump.
  [[nodiscard]] const AxisLaw& axis_law() const;
  [[nodiscard]] double share(std::size_t jump) const;

  /// The axis's law with a large forest's like components pooled, which makes it far cheaper.
  [[nodiscard]] const AxisLaw& pooled_law() const;
  [[nodiscard]] bool is_pooled() const;

  /// Integrates the latent density across a jump, with the other axes held anywhere. It has the
  /// fewest nodes, up to 64, that are accurate, and it gives the jump's mass exactly.
  [[nodiscard]] const Quadrature& rule(std::size_t jump) const;

 private:
  [[nodiscard]] Quadrature rule_of_size(std::size_t jump, std::size_t nodes) const;
  [[nodiscard]] std::vector<double> probes(std::size_t jump) const;

  const Field* latent_;
  std::size_t axis_;
  std::vector<double> points_;
  std::vector<Bounds> spans_;
  Lazy<AxisLaw> axis_law_, pooled_;
  Lazy<Evaluator> density_;
  Lazy<std::vector<double>> draws_;
  std::vector<Lazy<Quadrature>> rules_;
};

}  // namespace lepski::inline law
