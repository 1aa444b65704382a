// The sample is divided until one law and one lattice fit can serve each piece: by the atoms of an
// exact column, by the size of the noise where that depends on X, and into point masses and the
// rest. Each piece keeps its share of the mass.
#include "estimators/automatic/noisy/noisy.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>
#include <utility>

#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "column/table.hpp"
#include "estimators/automatic/candidates.hpp"
#include "estimators/automatic/column_fit.hpp"
#include "estimators/automatic/joint.hpp"
#include "estimators/automatic/noisy/constants.hpp"
#include "estimators/automatic/noisy/exact_levels.hpp"
#include "estimators/automatic/noisy/homogeneity.hpp"
#include "estimators/automatic/noisy/levels.hpp"
#include "estimators/automatic/noisy/point_masses.hpp"
#include "estimators/automatic/noisy/strata.hpp"
#include "estimators/automatic/noisy_forest.hpp"
#include "field/field_queries.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/weighted_points.hpp"

namespace lepski::inline automatic {
namespace {

template <typename Entry>
void move_onto(std::vector<Entry>& entries, std::vector<Entry>& more) {
  std::ranges::move(more, std::back_inserter(entries));
}

void add_field(Field& sum, Field part, double share) {
  scale(part, share);
  move_onto(sum.patches, part.patches);
  move_onto(sum.mixtures, part.mixtures);
  // A piece that is one value has a floor of no width.
  std::erase_if(part.kernels, [](const NormalKernels& own) { return own.factor(0, 0) == 0.0; });
  move_onto(sum.kernels, part.kernels);
}

void add_column(ColumnAtoms& sum, ColumnAtoms part) {
  move_onto(sum.values, part.values);
  std::ranges::sort(sum.values);
  sum.values.erase(std::ranges::unique(sum.values).begin(), sum.values.end());
  sum.width = std::max(sum.width, part.width);
  sum.discrete = sum.discrete && part.discrete;
}

/// An estimate, and its share of the mass.
struct Piece {
  Estimate estimate;
  double share = 0.0;
};

/// The heaviest piece speaks for the bandwidth and the selection.
Estimate sum_of(std::vector<Piece> pieces) {
  const Estimate& main = std::ranges::max_element(pieces, {}, &Piece::share)->estimate;
  const Field& model = main.is_proper() ? main.density : main.surface.field;
  const std::size_t dimension = model.dimension;
  Estimate sum;
  sum.kind = main.kind;
  (sum.is_proper() ? sum.density : sum.surface.field) = {dimension, {}, {}, model.bounds};
  sum.bandwidth = main.bandwidth;
  sum.rotation = main.rotation;
  sum.selection = main.selection;
  sum.edges.resize(dimension);
  sum.columns.resize(dimension, {.values = {}, .width = 0.0, .discrete = true});
  for (auto& [part, share] : pieces) {
    add_field(sum.density, std::move(part.density), share);
    add_field(sum.surface.field, std::move(part.surface.field), share);
    for (TransformedField& term : part.transformed) scale(term.latent, share);
    move_onto(sum.transformed, part.transformed);
    for (Atom& atom : part.atoms) {
      auto same = std::ranges::lower_bound(sum.atoms, atom.point, {}, &Atom::point);
      if (same == sum.atoms.end() || same->point != atom.point)
        same = sum.atoms.insert(same, {atom.point, 0.0});
      same->share += share * atom.share;
    }
    part.columns.resize(dimension);
    for (std::size_t j = 0; j < dimension; ++j) add_column(sum.columns[j], part.columns[j]);
  }
  return sum;
}

/// For each noisy column, the values that its exact cells show to be atoms.
std::vector<std::vector<double>> atoms_by_column(const Sample& sample) {
  const std::vector<double> widths = noise_width(sample);
  std::vector<std::vector<double>> atoms(widths.size());
  for (std::size_t j = 0; j < widths.size(); ++j) {
    const auto is_exact = [&](const Group& group) {
      return group.noise.alpha < 1.0 || group.noise.width(widths.size())[j] == 0.0;
    };
    if (widths[j] > 0.0 && std::ranges::any_of(sample.groups, is_exact))
      atoms[j] = exact_atoms(marginal_sample(sample, {&j, 1}), {});
  }
  return atoms;
}

bool has_atoms_in_space(const Sample& sample) {
  return sample.dimension() > 1 &&
         !std::ranges::all_of(atoms_by_column(sample), std::ranges::empty);
}

/// Equal rows of continuous values are copies of one draw. Rows that may be exact are merged only
/// `after_atoms` have been taken from them, which in several columns they never are.
Sample with_copies_merged(Sample sample, const Rounding& rounding, bool after_atoms) {
  if (has_atoms_in_space(sample)) return sample;
  for (auto& [data, noise] : sample.groups) {
    if (std::ranges::min(rounding.resolution) > 0.0 || data.rows != data.size()) continue;
    if (after_atoms != (noise.none() || noise.alpha < 1.0)) continue;
    data = distinct_rows(data);
    if (std::exchange(data.rows, data.size()) == data.size()) continue;
    for (std::size_t i = 0; i < data.size(); ++i)
      data.squared_weights[i] =
          std::max(data.squared_weights[i], data.weights[i] * data.weights[i]);
  }
  return sample;
}

struct Fitter {
  std::vector<Bounds> bounds;
  Rounding rounding;
  std::span<const double> declared;  ///< Values that may be atoms.
  std::span<const int> order;
  const tuning::Refinement* constants;

  [[nodiscard]] Bounds line_bounds() const { return bounds.empty() ? Bounds{} : bounds[0]; }

  [[nodiscard]] LatticeFit smooth(const Sample& sample) const {
    return fit_on_lattices(with_copies_merged(sample, rounding, true), bounds, rounding, order,
                           *constants);
  }

  /// The law that has these atoms, and in what they leave the density of `rest`, if there is one.
  [[nodiscard]] Estimate with_atoms(const Sample& sample, PointMasses split, double step) const {
    const bool discrete = split.rest.groups.empty();
    Estimate estimate = smooth(discrete ? sample : split.rest).estimate;
    double held = 0.0;
    for (const Atom& atom : split.atoms) held += atom.share;
    if (!order.empty()) {
      scale(estimate.surface.field, discrete ? 0.0 : 1.0 - held);
      return estimate;
    }
    const WeightedPoints rows = pooled(sample);
    ColumnAtoms column{.values = {}, .width = step, .discrete = discrete && step > 0.0};
    if (step == 0.0) column.width = Column(rows, {}).atoms.width;
    for (Atom& atom : split.atoms) {
      column.values.push_back(atom.point[0]);
      if (discrete) atom.share /= held;
    }
    estimate.columns = {std::move(column)};
    estimate.atoms = std::move(split.atoms);
    std::vector<TransformedField> terms;
    if (!discrete) terms.push_back({{Transform{}}, std::move(estimate.density)});
    set_law(estimate, std::move(terms), rows.lower, rows.upper, bounds);
    return estimate;
  }

  /// Rows that share one law. Only with `seek` are atoms sought that no row or caller points to.
  [[nodiscard]] Estimate one_law(const Sample& sample, bool seek) const {
    if (sample.dimension() > 1 && !has_noise(sample) && order.empty())
      return fit_jointly(pooled(sample), bounds, *constants);
    if (sample.dimension() > max_lattice_dimension)
      return fit_noisy_forests(sample, bounds, *constants);
    const Bounds own = line_bounds();
    if (sample.dimension() > 1 || own.periodic) return smooth(sample).estimate;
    if (!has_noise(sample) && order.empty())
      return fit_column(ColumnModel(pooled(sample), own), *constants);
    if (!has_noise(sample)) return smooth(sample).estimate;
    ColumnAtoms known{.values = exact_atoms(sample, own)};
    add_column(known, {.values = {declared.begin(), declared.end()}});
    if (known.values.empty()) {
      if (!seek || (!order.empty() && is_open(own))) return smooth(sample).estimate;
      const LatticeFit fit = Fitter{bounds, rounding, {}, {}, constants}.smooth(sample);
      const double step = rounding.step[0];
      if (std::vector<Atom> levels = discrete_levels(sample, step, fit, own); !levels.empty())
        return with_atoms(sample, {std::move(levels), {}}, step);
      known.values = crowded_bounds(sample, fit.estimate.density, own);
      if (known.values.empty()) return order.empty() ? fit.estimate : smooth(sample).estimate;
    }
    return with_atoms(sample, split_off_atoms(sample, known.values, own), 0.0);
  }

  static std::vector<Stratum> shrunk_strata(const Sample& sample) {
    return strata_of(sample, tuning::shrunk_radius, sample.groups.size(),
                     tuning::shrunk_variance_ratio);
  }

  /// `strata` are some of the sample's.
  [[nodiscard]] Estimate of_shrunk_rows(const Sample& sample,
                                        std::span<const Stratum> strata) const {
    const Sample rows{{{shrunk_rows(strata, bounds, atoms_by_column(sample)), {}}}};
    // Shrinking moves rounded values off their grid, where they would pass for atoms.
    const bool rounded = std::ranges::max(rounding.resolution) > 0.0;
    return rounded && sample.dimension() <= max_lattice_dimension ? smooth(rows).estimate
                                                                  : one_law(rows, false);
  }

  [[nodiscard]] bool may_shrink() const {
    return declared.empty() && std::ranges::none_of(bounds, &Bounds::periodic);
  }

  /// Whether the shrunk rows explain the rows, once their noise is put back.
  [[nodiscard]] bool shrinking_suffices(const Sample& sample) const {
    if (!may_shrink() || sample.dimension() > max_lattice_dimension) return false;
    const std::vector<std::vector<double>> atoms = atoms_by_column(sample);
    Sample guesses;
    for (const Stratum& stratum : shrunk_strata(sample)) {
      guesses.groups.push_back(
          {shrunk_rows({&stratum, 1}, bounds, atoms), stratum.rows.groups.front().noise});
    }
    // A clean joint fit may widen a relation by a standard error, and so undo the shrinking.
    if (sample.dimension() > 1 && covariances_differ(guesses, sample)) return false;
    return misfit_of(guesses, sample) < tuning::shrinking_misfit;
  }

  /// None if they cannot be fitted by themselves, and their rows must be shrunk.
  [[nodiscard]] std::vector<Stratum> fitted_strata(const Sample& sample) const {
    const double size = effective_size(sample);
    const std::size_t rank = std::min(sample.dimension(), max_lattice_dimension) - 1;
    const std::size_t most = std::clamp<std::size_t>(
        std::llround(size / tuning::stratum_rows[rank]), 2, tuning::most_strata[rank]);
    std::vector<Stratum> strata =
        strata_of(sample, tuning::fitted_radius / std::pow(size, 0.25), most, 1.0);
    double skewed = 0.0, overstated = 0.0;
    for (const Stratum& stratum : strata) {
      overstated += stratum.overstated;
      if (stratum.false_skewness > tuning::most_false_skewness)
        skewed += total_weight(stratum.rows);
    }
    const bool unfit = skewed > tuning::most_skewed_share * total_weight(sample) ||
                       overstated > tuning::most_overstated_share * total_weight(sample);
    if (unfit && may_shrink()) return {};
    return strata;
  }

  /// Fits of rows whose law depends on their noise, with their shares of the weight `total`.
  [[nodiscard]] std::vector<Piece> pieces_of(const Sample& sample, double total) const {
    const std::vector<Stratum> strata = fitted_strata(sample);
    if (strata.empty() || shrinking_suffices(sample))
      return {{of_shrunk_rows(sample, shrunk_strata(sample)), total_weight(sample) / total}};
    // Each stratum's smoothing widens it, and that would add up where sampling errors cancel.
    tuning::Refinement strict = *constants;
    strict.noisy_slack = 0.0;
    const Fitter fitter{bounds, rounding, declared, order, &strict};
    std::vector<Piece> pieces;
    pieces.reserve(strata.size());
    for (const Stratum& stratum : strata)
      pieces.push_back({fitter.one_law(stratum.rows, false), total_weight(stratum.rows) / total});
    return pieces;
  }

  [[nodiscard]] Estimate by_strata(const Sample& sample) const {
    if (share_one_law(sample)) return one_law(sample, true);
    // The exact rows of one column have an estimator of their own, which needs no tapers.
    Sample exact, noisy;
    for (const Group& group : sample.groups) {
      const bool apart = group.noise.none() && sample.dimension() == 1 && order.empty();
      (apart ? exact : noisy).groups.push_back(group);
    }
    const bool both = !exact.groups.empty() && !noisy.groups.empty() && has_shape(noisy) &&
                      effective_size(exact) >= tuning::least_stratum_rows;
    std::vector<Piece> pieces = pieces_of(both ? noisy : sample, total_weight(sample));
    if (both) pieces.push_back({one_law(exact, false), total_weight(exact) / total_weight(sample)});
    if (pieces.size() == 1) return std::move(pieces.front().estimate);
    Estimate sum = sum_of(std::move(pieces));
    if (sample.dimension() == 1 && !sum.atoms.empty())
      sum.columns[0].width = Column(pooled(sample), {}).atoms.width;
    return sum;
  }

  [[nodiscard]] Estimate by_levels(const Sample& sample) const {
    PointMasses law = law_of_levels(sample, declared, line_bounds());
    const Fitter exact{bounds, {{0.0}, {0.0}}, {}, order, constants};
    return law.atoms.empty() ? exact.one_law(law.rest, false)
                             : exact.with_atoms(sample, std::move(law), 0.0);
  }

  [[nodiscard]] Estimate whole(const Sample& sample) const {
    const std::optional<ExactLevels> split =
        order.empty() && sample.dimension() <= max_lattice_dimension ? exact_levels(sample, bounds)
                                                                     : std::nullopt;
    if (!split) return by_strata(sample);
    Fitter others = *this;
    const auto drop = [&](auto& entries) {
      if (!entries.empty())
        entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(split->axis));
    };
    drop(others.bounds);
    drop(others.rounding.step);
    drop(others.rounding.resolution);
    if (std::ranges::all_of(others.bounds, is_open)) others.bounds.clear();
    std::vector<Piece> pieces;
    double left = 1.0;
    for (std::size_t k = 0; k < split->levels.size(); ++k) {
      pieces.push_back(
          {on_level(others.whole(split->levels[k]), *split, k, bounds), split->shares[k]});
      left -= split->shares[k];
    }
    if (!split->rest.groups.empty()) pieces.push_back({by_strata(split->rest), left});
    return sum_of(std::move(pieces));
  }
};

/// Replaces the density by the sampling law of the common value.
void set_common_value(Estimate& estimate, const CommonValue& value, const Bounds& bounds) {
  Field& density = estimate.density;
  density.patches.clear();
  estimate.transformed.clear();
  density.kernels = {{.factor = Matrix(1, value.error),
                      .centres = {std::clamp(value.mean, bounds.lower, bounds.upper)},
                      .weights = {1.0},
                      .scales = {1.0}}};
  normalise(density);
  std::ostringstream message;
  message << "The noise explains all the spread of the rows, so they may share one true value. "
          << "The fit shows that value, " << value.mean << ", with its standard error, "
          << value.error
          << ". If the true values must differ, the noise is overstated or hides them.";
  estimate.notices.push_back({"no_spread", message.str()});
}

void note_blurred_atoms(Estimate& estimate, const Sample& sample, const Options& options) {
  const std::vector<std::vector<double>> atoms = atoms_by_column(sample);
  for (std::size_t j = 0; j < atoms.size(); ++j) {
    const bool kept = j < estimate.columns.size() && !estimate.columns[j].values.empty();
    if (atoms[j].empty() || kept) continue;
    estimate.notices.push_back(
        {"blurred_atoms",
         "The exact values of " + column_name(options.names, j) +
             " pile up on single points, which a fit of several noisy columns draws as peaks. For "
             "their shares, fit that column alone, or the exact rows alone."});
    return;
  }
}

}  // namespace

std::vector<StratumLaw> laws_by_noise(const Sample& sample, const Options& options) {
  const Sample tame = with_tame_noise(sample);
  const tuning::Refinement constants;
  const Fitter fitter{options.bounds, find_rounding(tame), options.atoms, {}, &constants};
  std::vector<Stratum> strata = fitter.fitted_strata(tame);
  const bool shrunk = strata.empty();
  if (shrunk) strata = Fitter::shrunk_strata(tame);
  std::vector<StratumLaw> laws;
  laws.reserve(strata.size());
  for (const Stratum& stratum : strata) {
    laws.push_back(
        {shrunk ? fitter.of_shrunk_rows(tame, {&stratum, 1}) : fitter.whole(stratum.rows),
         noise_width(stratum.rows)});
  }
  return laws;
}

Estimate fit_noisy(Sample sample, const Options& options, std::span<const int> order,
                   const tuning::Refinement& constants) {
  const bool by_levels =
      has_level_errors(sample) && std::ranges::none_of(options.bounds, &Bounds::periodic);
  if (!by_levels) sample = with_tame_noise(std::move(sample));
  const Rounding rounding = find_rounding(sample);
  // A forest allows for copies, and for exact columns, by itself.
  if (!by_levels && sample.dimension() <= max_lattice_dimension)
    sample = with_copies_merged(std::move(sample), rounding, false);
  const Fitter fitter{options.bounds, rounding, options.atoms, order, &constants};
  Estimate estimate = by_levels ? fitter.by_levels(sample) : fitter.whole(sample);
  estimate.rounding = rounding.step;
  if (sample.dimension() > 1) note_blurred_atoms(estimate, sample, options);
  const bool one_curve = sample.dimension() == 1 && order.empty() && estimate.atoms.empty() &&
                         !fitter.line_bounds().periodic && !by_levels;
  if (const auto value = one_curve ? common_value(sample) : std::nullopt)
    set_common_value(estimate, *value, fitter.line_bounds());
  return estimate;
}

}  // namespace lepski::inline automatic
