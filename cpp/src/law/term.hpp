// One term of a law: a latent field, seen through a transform on each axis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <vector>

#include "base/lazy.hpp"
#include "field/evaluator.hpp"
#include "field/section.hpp"
#include "law/jumps.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline law {

/// How a value on a jump is read. On an axis with a width, the jump's mass over that width is added
/// to the density there, or on a discrete axis takes its place.
struct AxisReading {
  double width = 0.0;
  bool discrete = false;
};
using Reading = std::vector<AxisReading>;  ///< One for each axis.

/// Latent points, row-major, with the logarithms of their weights.
struct Cubature {
  std::vector<double> points, log_weights;
};

/// A latent field at fixed values of some axes.
struct Slice {
  Field field;  ///< Of mass 1.
  double log_mass = -std::numeric_limits<double>::infinity();
};

/// Points are row-major, and in the data's units.
class LawTerm {
 public:
  /// Both must outlive this. With no transforms, the field is in the data's own units.
  LawTerm(const Field& latent, std::span<const Transform> transforms);

  [[nodiscard]] const Field& latent() const { return *latent_; }
  [[nodiscard]] std::size_t dimension() const { return latent_->dimension; }
  [[nodiscard]] const Transform& transform(std::size_t axis) const;
  [[nodiscard]] const Jumps& jumps(std::size_t axis) const { return jumps_[axis]; }
  [[nodiscard]] bool has_transforms() const { return !transforms_.empty(); }
  [[nodiscard]] bool is_plain() const;            ///< Any transforms are identities.
  [[nodiscard]] bool has_closed_moments() const;  ///< It is plain, and wraps no mixture.
  [[nodiscard]] double mass() const;

  /// Of the latent field. Unless `exact`, it may take shortcuts (see shortcuts.hpp).
  [[nodiscard]] const Evaluator& evaluator(bool exact) const;

  [[nodiscard]] std::vector<double> values(std::span<const double> points, const Reading& reading,
                                           bool exact) const;
  [[nodiscard]] std::vector<double> log_values(std::span<const double> points,
                                               const Reading& reading) const;
  [[nodiscard]] std::vector<double> grid(std::span<const std::vector<double>> axes,
                                         const Reading& reading) const;

  /// The mass with lower < x <= upper on every axis.
  [[nodiscard]] double box_mass(std::span<const Bounds> box) const;

  /// The weighted sum of the latent density over these points is the term's value at `point`, whose
  /// entries are on `axes`.
  [[nodiscard]] Cubature cubature(std::span<const std::size_t> axes, std::span<const double> point,
                                  const Reading& reading) const;

  /// The entries of such a point that lie on jumps that are read.
  [[nodiscard]] std::vector<std::size_t> jumps_at(std::span<const std::size_t> axes,
                                                  std::span<const double> point,
                                                  const Reading& reading) const;

  /// The latent field is only Student mixtures, which cross jumps with no cubature.
  [[nodiscard]] bool is_student() const;

  /// Of such a field, at fixed values of which some lie on jumps. See student_across.hpp.
  [[nodiscard]] Slice student_slice(const Section& section, const Reading& reading) const;

  /// Maps latent points to the data's units.
  void invert(std::span<double> points) const;

 private:
  enum class Scale : std::uint8_t { linear, logarithmic };

  [[nodiscard]] Quadrature axis_rule(std::size_t axis, double x, const AxisReading& reading) const;
  [[nodiscard]] std::vector<double> evaluate(std::span<const double> points, const Reading& reading,
                                             const Evaluator& density, Scale scale) const;
  struct Crossing;
  [[nodiscard]] Crossing crossing(std::span<const std::size_t> axes, std::span<const double> point,
                                  const Reading& reading) const;
  void read_jumps(std::span<const double> points, const Reading& reading, const Evaluator& density,
                  Scale scale, std::span<double> results) const;

  const Field* latent_;
  std::span<const Transform> transforms_;
  std::deque<Jumps> jumps_;
  Lazy<double> mass_;
  Lazy<Evaluator> exact_, scattered_;
};

}  // namespace lepski::inline law
