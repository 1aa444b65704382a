// A fitted density: immutable, cheap to copy, and safe to query from many threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "lepski/dependence.hpp"
#include "lepski/estimate.hpp"
#include "lepski/intervals.hpp"
#include "lepski/matrix.hpp"
#include "lepski/options.hpp"
#include "lepski/sample.hpp"

namespace lepski {

/// The smallest set that holds a given probability: the point atoms, and where `logpdf` reaches the
/// logarithm of `threshold`. If every column is discrete, the atoms too must reach it.
struct Region {
  double threshold = 0.0;
  Intervals intervals;  ///< In one dimension, its pieces in order; else empty.
};

/// Row-major points, and weights that add up to 1.
struct WeightedNodes {
  std::vector<double> points, weights;
};

/// Points are row-major, `dimension()` values to each. A NaN in a query gives NaN, and no value
/// depends on the other queries. Bad arguments throw std::invalid_argument.
///
/// `pdf` of a named rule is the paper's estimate, which may dip below zero. Whatever needs a
/// proper law uses its projection onto densities, which is made on first use.
class Density {
 public:
  /// Trusts its arguments. The sample is empty for a conditional, or a fit saved without rows.
  Density(Sample sample, Options options, Estimate estimate, Batches batches = {});

  /// The same from parts that may be damaged, such as those read from a file.
  static Density checked(Sample sample, Options options, Estimate estimate, Batches batches = {});

  [[nodiscard]] std::size_t dimension() const;
  [[nodiscard]] const Sample& sample() const;
  [[nodiscard]] const Options& options() const;
  [[nodiscard]] const Estimate& estimate() const;
  [[nodiscard]] const Batches& batches() const;

  /// How many rows were fitted.
  [[nodiscard]] std::uint64_t rows() const;

  /// How many independent rows of equal weight would give a mean as precisely, in the column where
  /// that is fewest. Noise is left aside.
  [[nodiscard]] double effective_rows() const;

  /// The points that hold mass by themselves, and the atoms of one axis's marginal law, ascending.
  [[nodiscard]] std::vector<Atom> atoms() const;
  [[nodiscard]] std::vector<Atom> column_atoms(std::size_t axis) const;

  /// The density of what is not atoms. A discrete column is read as its nearest level within half a
  /// width, with that level's mass over the width.
  [[nodiscard]] std::vector<double> pdf(std::span<const double> points) const;

  /// `pdf` on the product of `axes`, row-major.
  [[nodiscard]] std::vector<double> pdf_grid(std::span<const std::vector<double>> axes) const;

  /// Finite at every finite point inside the bounds. On an atom, its mass is first added to `pdf`,
  /// over the width of each column in which it is an atom.
  [[nodiscard]] std::vector<double> logpdf(std::span<const double> points) const;

  /// The partial derivative with `order[j]` along axis j. It selects its own smoothing, so it is
  /// not the slope of `pdf`.
  [[nodiscard]] std::vector<double> derivative(std::span<const double> points,
                                               std::span<const int> order) const;

  /// The bandwidth vector used at each point, row-major.
  [[nodiscard]] std::vector<double> bandwidth_at(std::span<const double> points) const;

  /// The maps that `bandwidth_at` reads, which may be derived from the rows on first use.
  [[nodiscard]] const std::vector<BandwidthMap>& local_bandwidths() const;

  /// The table behind the bandwidth at one point, where a rule chooses afresh at each query; else
  /// the fit's own table.
  [[nodiscard]] Selection selection_at(std::span<const double> point) const;

  /// P(X <= x on every axis) and P(X > x on every axis). A periodic axis starts at its lower bound.
  [[nodiscard]] std::vector<double> cdf(std::span<const double> points) const;
  [[nodiscard]] std::vector<double> sf(std::span<const double> points) const;

  /// P(lower < X <= upper on every axis). On a periodic axis, two finite ends give the arc that
  /// runs up from `lower`, across the periodic cut if need be.
  [[nodiscard]] std::vector<double> probability(std::span<const double> lower,
                                                std::span<const double> upper) const;

  /// The inverse of `cdf`, in one dimension. NaN outside [0, 1].
  [[nodiscard]] std::vector<double> ppf(std::span<const double> probabilities) const;

  /// Row-major draws, the same for one seed on any thread count.
  [[nodiscard]] std::vector<double> rvs(std::size_t count, std::uint64_t seed) const;

  [[nodiscard]] std::vector<double> mean() const;
  [[nodiscard]] std::vector<double> var() const;
  [[nodiscard]] Matrix cov() const;

  /// The weighted sum of a function over these nodes is its expectation. They are a quadrature rule
  /// in one dimension, and fixed draws in more.
  [[nodiscard]] WeightedNodes quadrature() const;

  /// The mean of -logpdf.
  [[nodiscard]] double entropy() const;

  /// E (X - about)^order in one dimension, for an order of at most 8.
  [[nodiscard]] double moment(int order, double about = 0.0) const;

  /// The peaks of `pdf` whose hills hold at least `min_share` of the mass, highest first.
  [[nodiscard]] std::vector<double> modes(double min_share = 1e-3) const;

  [[nodiscard]] Region region(double level) const;

  /// The law of these axes, in this order.
  [[nodiscard]] Density marginal(std::span<const std::size_t> axes) const;

  /// The law of the other axes, given these values on these.
  [[nodiscard]] Density conditional(std::span<const std::size_t> axes,
                                    std::span<const double> values) const;

  /// Pointwise confidence intervals for `pdf`, `probability` and `ppf`, which they always contain.
  [[nodiscard]] Intervals pdf_interval(std::span<const double> points, double level = 0.95) const;
  [[nodiscard]] Intervals probability_interval(std::span<const double> lower,
                                               std::span<const double> upper,
                                               double level = 0.95) const;
  [[nodiscard]] Intervals quantile_interval(std::span<const double> probabilities,
                                            double level = 0.95) const;

  /// For the mass that each value holds by itself, in one dimension. Under noise it takes the rest
  /// of the law to have no peak much narrower than the noise, unless the rows show one.
  [[nodiscard]] Intervals atom_interval(std::span<const double> values, double level = 0.95) const;

  [[nodiscard]] NoiseCheck check_noise() const;

  /// This law as the noise of another fit, in one to three dimensions. It carries the error of a
  /// control sample that would be as precise; or next to none, if the fit has no rows.
  [[nodiscard]] Noise as_noise() const;

  struct State;

 private:
  friend class Posterior;
  friend const State& state_of(const Density& density);

  std::shared_ptr<const State> state_;
};

}  // namespace lepski
