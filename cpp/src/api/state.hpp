// What a Density holds: the fit as plain data, and whatever queries have derived from it so far.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "base/lazy.hpp"
#include "field/evaluator.hpp"
#include "inference/error_model.hpp"
#include "law/law.hpp"
#include "lepski/density.hpp"
#include "sample/statistics.hpp"

namespace lepski {

struct Density::State {
  Sample sample;
  Options options;
  Estimate estimate;
  Batches batches;
  LazyMap<std::vector<std::size_t>, Density> marginals;

  State(Sample fitted, Options chosen, Estimate found, Batches divided);

  [[nodiscard]] std::size_t dimension() const;
  [[nodiscard]] double atom_share() const;

  /// The law's plain field, which for a named rule is its estimate's projection.
  [[nodiscard]] const Field& proper() const;
  [[nodiscard]] const FittedLaw& law() const;

  /// What `pdf` of a named rule shows, apart from any direct sum.
  [[nodiscard]] const Evaluator& surface_values() const;

  /// Of the estimate's surface or of a derivative's, if it has one.
  void add_direct_sum(const Surface& surface, std::span<const double> points,
                      std::span<double> sums) const;

  /// The heaviest term with patches, if there is one.
  [[nodiscard]] const LawTerm* mapped_term() const;

  /// The estimate's own, or for the default fit those that it amounts to, on the latent axes of
  /// `mapped_term`.
  [[nodiscard]] const std::vector<BandwidthMap>& local_bandwidths() const;

  [[nodiscard]] const Surface& derivative(const std::vector<int>& order) const;

  /// See law_moments.
  [[nodiscard]] const Moments& moments(bool correlated) const;

  /// The design effect on a density's detail, from the batches or else by copies_in. A marginal
  /// without batches is given that of the whole, before any other use.
  [[nodiscard]] double copies() const;
  void inherit_copies(const State& whole) const;

  /// The rows, with squared weights that allow for the copies.
  [[nodiscard]] const Sample& counted_rows() const;

  /// Needs the rows, and at most three dimensions.
  [[nodiscard]] const ErrorModel& error_model(bool with_atoms) const;

  /// The limits of the mass on one value, at this many deviations. Needs noisy rows of one column.
  [[nodiscard]] const Bounds& atom_limits(double value, double deviations) const;

  /// Each throws, naming the query, unless the density can answer it.
  void require_line(const char* query) const;
  void require_rows(const char* query) const;

  /// How many points there are. Throws unless the values make whole points.
  std::size_t count(std::span<const double> points) const;

 private:
  Lazy<Field> projection_;
  Lazy<FittedLaw> law_;
  Lazy<Evaluator> surface_values_;
  LazyMap<std::vector<int>, Surface> derivatives_;
  LazyMap<const Surface*, PreparedSum> direct_sums_;
  Lazy<std::vector<BandwidthMap>> equivalent_bandwidths_;
  LazyMap<bool, Moments> moments_;
  Lazy<double> copies_;
  Lazy<Sample> counted_rows_;
  LazyMap<bool, ErrorModel> error_models_;
  LazyMap<std::pair<double, double>, Bounds> atom_limits_;
};

const Density::State& state_of(const Density& density);

/// Throws unless `level` is a probability other than 0 and 1.
void check_level(double level);

}  // namespace lepski
