// Bayes's rule on one axis, by quadrature: p(x | z) is proportional to f(x) g(z - x).
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "inference/posterior/log_density.hpp"
#include "inference/posterior/readings.hpp"
#include "inference/posterior/row_laws.hpp"
#include "law/law.hpp"

namespace lepski::inline inference {

struct PointMass {
  double point, log_share;
};

/// A density with atoms.
struct LineLaw {
  LogDensity density;
  std::vector<PointMass> atoms;  ///< Ascending.
};

/// A fitted law in one dimension, tabulated.
struct LinePrior {
  LineLaw law;
  /// On a periodic axis, the law over several periods, since the noise may wind round.
  std::optional<LineLaw> unrolled;
  Bounds bounds;
  double atom_width = 1.0;  ///< What an atom's share is divided by, where it is read as a density.

  /// Only the atoms among `kept` count, if that is given.
  explicit LinePrior(const FittedLaw& fitted, const std::vector<double>* kept = nullptr);

  [[nodiscard]] const LineLaw& observed() const { return unrolled ? *unrolled : law; }
};

/// The law of one true value, as atoms and short cells with an exponential density on each. It is
/// reused from row to row, to save allocations. If the reading is impossible, answers are NaN.
class LinePosterior {
 public:
  /// The cell reads `value`. With probability `alpha` it carries the noise, and is then `noisy`.
  void update(const LinePrior& prior, const CellReading& noisy, double value, double alpha);

  [[nodiscard]] double log_evidence() const { return log_evidence_; }
  [[nodiscard]] bool is_possible() const { return total_ > 0.0; }
  [[nodiscard]] bool has_atoms() const { return !spikes_.empty(); }

  struct Spread {
    double mean, deviation;
  };
  [[nodiscard]] Spread spread() const;

  [[nodiscard]] RowQuadrature quadrature() const;

  /// P(X <= x), and its inverse.
  [[nodiscard]] double cdf(double x) const;
  [[nodiscard]] double quantile(double probability) const;

  /// The logarithm of the atom's mass at x if the prior has one, and otherwise of the density.
  [[nodiscard]] double log_value(double x) const;

 private:
  /// A stretch of the product, in distances from the origin.
  struct Stretch {
    double middle, half;
    Quadratic logarithm;
  };
  /// Its logarithm rises by `tilt` from its middle to its end.
  struct Cell {
    double middle, half, tilt, mass, before;
  };
  struct Spike {
    double point, mass, before;  ///< `before` counts the atoms alone.
  };

  double multiply(const LineLaw& law, const LogDensity& shape, double scale, double log_factor);
  void add_cells(const Stretch& stretch, double top);
  void add_exact(const LineLaw& law, double value, double log_factor);
  void finish(double top);
  [[nodiscard]] double cells_below(double x) const;

  double origin_ = 0.0;
  double turns_ = 0.0;  ///< The whole periods by which the reading was moved.
  double total_ = 0.0, cells_total_ = 0.0, log_evidence_ = 0.0;
  std::vector<Stretch> stretches_;
  std::vector<PointMass> atoms_;
  std::vector<Cell> cells_;
  std::vector<Spike> spikes_;
};

}  // namespace lepski::inline inference
