// The distribution function of a law on the line.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "field/normal_axis.hpp"
#include "field/reach_index.hpp"
#include "field/student_tail.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline field {

/// The mass of a field to the left of a point, to a small relative error however little that is.
class LeftMass {
 public:
  /// With `sign` -1, of the field's mirror image.
  LeftMass(const Field& field, double sign);

  [[nodiscard]] double operator()(double x) const;

  /// Where the patches' polynomials change.
  [[nodiscard]] std::vector<double> knots() const;

 private:
  /// A patch that ascends and does not wrap, with zeros around its coefficients.
  struct Run {
    double origin = 0.0, step = 1.0;
    Bounds limits;
    std::vector<double> masses, before;  ///< Of each node, and of all the nodes before it.
    double cut = 0.0;                    ///< What lies left of the limits.

    Run(const Patch& patch, const Bounds& bounds, double sign);
    [[nodiscard]] double uncut(double x) const;
  };

  void index_kernels();
  [[nodiscard]] double all_kernels(double x) const;

  std::vector<Run> runs_;
  std::vector<StudentLeftMass> mixtures_;
  std::vector<NormalAxis> normals_;
  std::vector<double> weights_;
  double middle_ = 0.0;
  std::optional<ReachIndex> reach_;
  std::vector<double> passed_;  ///< For each cell of `reach_`, the mass of the kernels left behind.
};

/// Each half of the line is measured from its own end, so both tails keep their digits.
class Cumulative {
 public:
  /// A latent field, and the transform that leads to it.
  struct Summand {
    LeftMass left, right;
    Transform transform;

    Summand(const Field& latent, Transform to_latent);
  };

  /// Any mass beyond a bound counts as lying on it.
  Cumulative(std::vector<Summand> summands, std::span<const Atom> atoms, const Bounds& bounds);
  Cumulative(const Field& field, std::span<const Atom> atoms);

  /// P(X <= x), P(X < x) and P(X > x).
  [[nodiscard]] double cdf(double x) const;
  [[nodiscard]] double below(double x) const;
  [[nodiscard]] double sf(double x) const;

  /// P(lower < X <= upper).
  [[nodiscard]] double between(double lower, double upper) const;

  /// The least x with cdf(x) >= probability, by bisection.
  [[nodiscard]] double invert(double probability) const;

  /// Ascending: every atom, and every point where the density is less than smooth.
  [[nodiscard]] std::vector<double> knots() const;

 private:
  [[nodiscard]] std::size_t atoms_up_to(double x) const;
  [[nodiscard]] double left_of(double x) const;
  [[nodiscard]] double right_of(double x) const;

  std::vector<Summand> summands_;
  Bounds bounds_;
  std::vector<double> atom_points_;
  std::vector<double> atoms_before_, atoms_after_;  ///< One longer than `atom_points_`.
  double median_;
};

}  // namespace lepski::inline field
