// A fitted law made ready for queries: a sum of terms and of point atoms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "base/lazy.hpp"
#include "field/cumulative.hpp"
#include "field/draws.hpp"
#include "field/quantiles.hpp"
#include "law/term.hpp"
#include "lepski/estimate.hpp"

namespace lepski::inline law {

/// Whether the field has any piece at all.
bool has_pieces(const Field& field);

/// It keeps references to what it is built from, and derives the rest on first use. Points are
/// row-major, and a NaN gives NaN. Probabilities and draws need a mass of 1.
class FittedLaw {
 public:
  /// `plain` gives the dimension and the bounds.
  FittedLaw(const Field& plain, std::span<const TransformedField> transformed,
            std::span<const Atom> atoms, std::span<const ColumnAtoms> columns);
  explicit FittedLaw(const Estimate& estimate);

  /// Of one field or more, within the first's periods.
  explicit FittedLaw(std::span<const TransformedField> transformed,
                     std::span<const ColumnAtoms> columns = {});

  [[nodiscard]] std::size_t dimension() const { return bounds_.size(); }
  [[nodiscard]] const std::vector<Bounds>& bounds() const { return bounds_; }
  [[nodiscard]] const std::deque<LawTerm>& terms() const { return terms_; }
  [[nodiscard]] std::span<const Atom> atoms() const { return atoms_; }
  [[nodiscard]] std::span<const ColumnAtoms> columns() const { return columns_; }
  [[nodiscard]] bool is_discrete(std::size_t axis) const { return levels_[axis].discrete; }
  [[nodiscard]] std::size_t discrete_axes() const;
  [[nodiscard]] bool is_one_field() const;  ///< Apart from atoms, it is one plain field.
  [[nodiscard]] double mass() const;

  /// The atoms of one axis's marginal law, ascending.
  [[nodiscard]] std::vector<Atom> atoms_on(std::size_t axis) const;

  /// The density of the continuous part. A discrete column is read as its nearest level within half
  /// a width, with the level's mass over the width. See LawTerm::values for `exact`.
  [[nodiscard]] std::vector<double> values(std::span<const double> points,
                                           bool exact = false) const;
  [[nodiscard]] std::vector<double> grid(std::span<const std::vector<double>> axes) const;

  /// The logarithm of `values`, to which is first added the mass of any atom at the point, over the
  /// width of each axis on which it is an atom.
  [[nodiscard]] std::vector<double> log_values(std::span<const double> points) const;

  /// x as `values` reads it: wrapped, and moved to a discrete column's level.
  [[nodiscard]] double snapped(double x, std::size_t axis) const;

  /// P(lower < X <= upper on every axis), for a box that crosses no periodic axis's seam.
  [[nodiscard]] double box_mass(std::span<const Bounds> box) const;

  /// The same on any thread count. Without `with_atoms`, from the terms alone.
  [[nodiscard]] std::vector<double> draw(std::size_t count, std::uint64_t seed,
                                         bool with_atoms = true) const;

  /// `log_values` at fixed draws, ascending, and the share of the law that those are drawn from. It
  /// leaves out the point atoms unless every axis is discrete.
  struct Scores {
    std::vector<double> logs;
    double share = 1.0;
  };
  [[nodiscard]] const Scores& scores() const;

  /// These are for one dimension. A quantile's probability is in (0, 1).
  [[nodiscard]] const Cumulative& cumulative() const;
  [[nodiscard]] double cdf(double x) const { return cumulative().cdf(x); }
  [[nodiscard]] double sf(double x) const { return cumulative().sf(x); }
  [[nodiscard]] double quantile(double probability) const;

 private:
  void add(std::span<const TransformedField> transformed);

  /// The points themselves if no axis moves them, else `moved`.
  std::span<const double> snapped(std::span<const double> points, std::vector<double>& moved) const;

  /// The share of the atom at each point, over the product of the widths.
  [[nodiscard]] std::vector<double> log_atom_values(std::span<const double> points) const;

  /// The bounds cut the trace of mass that a transformed term has beyond them.
  void cut(std::span<const double> points, double outside, std::span<double> results) const;

  std::vector<Bounds> bounds_;
  std::deque<LawTerm> terms_;
  std::span<const Atom> atoms_;
  std::span<const ColumnAtoms> columns_;
  Reading levels_, all_atoms_;  ///< For `values`, and for `log_values`.
  Lazy<std::vector<Atom>> sorted_atoms_;
  Lazy<Scores> scores_;
  Lazy<Cumulative> cumulative_;
  Lazy<Quantiles> quantiles_;
  LazyMap<std::pair<std::size_t, bool>, Sampler> samplers_;
};

}  // namespace lepski::inline law
