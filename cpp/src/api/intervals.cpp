// Density's confidence intervals, and its check of the noise.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "api/state.hpp"
#include "base/bounds.hpp"
#include "base/messages.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/section.hpp"
#include "inference/box_shares.hpp"
#include "inference/dependence/batches.hpp"
#include "inference/merged_rows.hpp"
#include "inference/noise_check.hpp"
#include "sample/marginal.hpp"
#include "sample/parts.hpp"
#include "sample/subsets.hpp"

namespace lepski {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A quantile's limits are sought between the fit's quantiles at these log-odds.
constexpr double farthest_log_odds = 30.0;
constexpr int bisection_steps = 22;

constexpr double least_cell_rows = 10.0;

double deviations_for(double level, const Batches& batches) {
  check_level(level);
  return student_deviations(level, degrees_of_freedom(batches));
}

/// NaN where the answer is.
void widen(Intervals& intervals, std::span<const double> answers) {
  for (std::size_t i = 0; i < answers.size(); ++i) {
    intervals.lower[i] = std::min(answers[i], intervals.lower[i]);
    intervals.upper[i] = std::max(answers[i], intervals.upper[i]);
  }
}

void require_lattice(std::size_t dimension, const char* what) {
  if (dimension <= max_lattice_dimension) return;
  refuse(what, " at most ", max_lattice_dimension, " dimensions, but there are ", dimension,
         ": take a marginal first");
}

using Sides = std::vector<Bounds>;

/// Under noise, mass may be traded between an atom and the curve close by, at no cost to the fit.
struct LooseAtom {
  double value = 0.0, reach = 0.0;
  Bounds change;  ///< How far its share may fall and rise.

  /// The same for the probability of an interval.
  [[nodiscard]] Bounds change_in(const Bounds& side, const Bounds& support) const {
    const auto close_by = [&](const Bounds& range) {
      return normal_mass((range.lower - value) / reach,
                         (std::max(range.lower, range.upper) - value) / reach);
    };
    const double inside = side.lower < value && value <= side.upper ? 1.0 : 0.0;
    const double moved = inside - close_by(intersection(side, support)) / close_by(support);
    const auto [least, most] = std::minmax({moved * change.lower, moved * change.upper});
    return {least, most};
  }
};

std::vector<LooseAtom> loose_atoms(const Density::State& state, double deviations) {
  if (state.dimension() > 1 || !has_noise(state.sample) || state.law().is_discrete(0)) return {};
  const double reach = 0.5 * noise_width(state.sample)[0];
  std::vector<LooseAtom> atoms;
  for (const auto& [point, share] : state.estimate.atoms) {
    if (reach == 0.0 || state.law().bounds()[0].periodic) break;
    const Bounds& limits = state.atom_limits(point[0], deviations);
    atoms.push_back({point[0],
                     reach,
                     {std::min(limits.lower - share, 0.0), std::max(limits.upper - share, 0.0)}});
  }
  return atoms;
}

/// Limits that hold for any law. By Chebyshev's inequality, noise moves at most one row in 25 by
/// more than five of its deviations, so the rows in a wider and a narrower box bound the share.
Bounds chebyshev_limits(const Density::State& state, const Sides& box, double deviations) {
  constexpr double reach = 5.0;
  const Sample rows = with_centred_noise(state.counted_rows());
  Sides wider = box, narrower = box;
  for (std::size_t j = 0; j < box.size(); ++j) {
    double variance = 0.0;
    for (const Group& group : rows.groups)
      variance = std::max(variance, group.noise.covariance(box.size())(j, j));
    if (!std::isfinite(variance) || state.law().bounds()[j].periodic) return {0.0, 1.0};
    const double margin = reach * std::sqrt(variance);
    wider[j] = {box[j].lower - margin, box[j].upper + margin};
    narrower[j] = {box[j].lower + margin, std::max(box[j].lower + margin, box[j].upper - margin)};
  }
  const auto counted = [&](const Sides& sides) {
    return wilson_interval(
        counted_share(rows, state.batches, state.law(), state.estimate, sides, Rounded::recorded),
        effective_size(rows), deviations);
  };
  const double moved = static_cast<double>(box.size()) / (reach * reach);
  return {counted(narrower).lower - moved, counted(wider).upper + moved};
}

/// Exact rows are counted. `fitted` has the fit's probability of each box.
Intervals shares(const Density::State& state, std::span<const Sides> boxes,
                 std::span<const double> fitted, double deviations) {
  const bool noisy = has_noise(state.sample);
  if (noisy)
    require_lattice(state.dimension(), "under noise, a box for probability_interval may cut");
  const ErrorModel* model = noisy ? &state.error_model(true) : nullptr;
  const FittedLaw& law = state.law();
  const Sample& rows = state.counted_rows();
  const double size = effective_size(rows);
  const bool rounded = std::ranges::any_of(state.estimate.rounding, [](double x) { return x > 0; });
  const std::vector<LooseAtom> atoms = loose_atoms(state, deviations);
  Intervals found{std::vector(boxes.size(), 1.0), std::vector(boxes.size(), 0.0)};
  parallel_for(boxes.size(), 8, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t i = begin; i < end; ++i) {
      const auto include = [&](const Share& share) {
        const Bounds limits = wilson_interval(share, size, deviations);
        found.lower[i] = std::min(found.lower[i], limits.lower);
        found.upper[i] = std::max(found.upper[i], limits.upper);
      };
      const auto counted = [&](Rounded how) {
        return counted_share(rows, state.batches, law, state.estimate, boxes[i], how);
      };
      include(noisy ? model->share(boxes[i], fitted[i]) : counted(Rounded::recorded));
      // The fit is of the values before rounding, but the recorded ones may be exact, as counts
      // are.
      if (rounded && !noisy) include(counted(Rounded::spread));
      for (const LooseAtom& atom : atoms) {
        const Bounds change = atom.change_in(boxes[i][0], law.bounds()[0]);
        found.lower[i] = std::min(found.lower[i], std::max(fitted[i] + change.lower, 0.0));
        found.upper[i] = std::max(found.upper[i], std::min(fitted[i] + change.upper, 1.0));
      }
      // Those limits are seldom the closer ones unless these are far apart.
      if (noisy && found.upper[i] - found.lower[i] > 0.2) {
        const Bounds limits = chebyshev_limits(state, boxes[i], deviations);
        found.lower[i] = std::max(found.lower[i], limits.lower);
        found.upper[i] = std::min(found.upper[i], limits.upper);
      }
    }
  });
  return found;
}

/// The limits of the share of exact rows that were recorded in an interval.
Bounds recorded_limits(const Density::State& state, const Bounds& side, double deviations) {
  const Sample& rows = state.counted_rows();
  return wilson_interval(counted_share(rows, state.batches, state.law(), state.estimate, {&side, 1},
                                       Rounded::recorded),
                         effective_size(rows), deviations);
}

/// The least point at which the upper limit of the cdf reaches each probability, or with `upper`
/// the greatest at which its lower limit has not passed it.
std::vector<double> quantile_limits(const Density& density, const Density::State& state,
                                    std::span<const double> probabilities, double deviations,
                                    bool upper) {
  const double outermost = upper ? farthest_log_odds : -farthest_log_odds;
  std::vector<double> outer(probabilities.size(), outermost);
  std::vector<double> inner;
  for (const double q : probabilities) {
    inner.push_back(q > 0.0 && q < 1.0
                        ? std::clamp(std::log(q / (1.0 - q)), -farthest_log_odds, farthest_log_odds)
                        : 0.0);
  }
  const auto points_at = [&](std::vector<double> log_odds) {
    for (double& value : log_odds)
      value = value == outermost ? (upper ? 1.0 : 0.0) : 1.0 / (1.0 + std::exp(-value));
    return density.ppf(log_odds);
  };
  const auto plausible = [&](const std::vector<double>& points) {
    std::vector<Sides> boxes;
    boxes.reserve(points.size());
    for (const double x : points) boxes.push_back({{-infinity, x}});
    const Intervals found = shares(state, boxes, density.cdf(points), deviations);
    std::vector<bool> holds(points.size());
    for (std::size_t i = 0; i < holds.size(); ++i)
      holds[i] = upper ? found.lower[i] <= probabilities[i] : found.upper[i] >= probabilities[i];
    return holds;
  };
  // Doubling outward first finds the nearest crossing, since under noise the limits may wiggle.
  std::vector<double> stride(outer.size(), upper ? 0.125 : -0.125);
  for (int step = 0; step < bisection_steps; ++step) {
    std::vector<double> trial(outer.size());
    for (std::size_t i = 0; i < trial.size(); ++i) {
      const double half = 0.5 * (outer[i] - inner[i]);
      trial[i] = inner[i] + (std::abs(stride[i]) < std::abs(half) ? stride[i] : half);
      stride[i] *= 2.0;
    }
    const std::vector<bool> holds = plausible(points_at(trial));
    for (std::size_t i = 0; i < trial.size(); ++i) (holds[i] ? inner : outer)[i] = trial[i];
  }
  // Under noise a crossing may lie in a gap, where the fit has no quantiles.
  std::vector<double> near = points_at(inner), far = points_at(outer), middle(far.size());
  for (int step = 0;
       step < bisection_steps && has_noise(state.sample) && !state.law().is_discrete(0); ++step) {
    for (std::size_t i = 0; i < far.size(); ++i)
      middle[i] = std::isfinite(far[i]) ? std::midpoint(near[i], far[i]) : far[i];
    const std::vector<bool> holds = plausible(middle);
    for (std::size_t i = 0; i < far.size(); ++i) (holds[i] ? near : far)[i] = middle[i];
  }
  // The cdf is continuous from the right, so on an atom the lower limit is itself plausible.
  for (std::size_t i = 0; i < far.size() && !upper; ++i) {
    if (outer[i] != outermost) far[i] = near[i];
  }
  return far;
}

/// On each axis, an atom at either end of a clean column's rows, or no limit.
Sides floors_and_caps(const Density& density) {
  Sides limits(density.dimension());
  const std::vector<double> noise = noise_width(density.sample());
  for (std::size_t j = 0; j < density.estimate().columns.size(); ++j) {
    const ColumnAtoms& atoms = density.estimate().columns[j];
    if (atoms.discrete || atoms.values.empty() || noise[j] > 0.0) continue;
    double least = infinity, most = -infinity;
    for (const Group& group : density.sample().groups) {
      least = std::min(least, group.data.lower[j]);
      most = std::max(most, group.data.upper[j]);
    }
    if (atoms.values.front() <= least) limits[j].lower = least;
    if (atoms.values.back() >= most) limits[j].upper = most;
  }
  return limits;
}

/// The limits of the other columns' density, among the rows on some levels of the discrete ones.
Intervals band_within(const Density& density, const Section& section,
                      std::span<const double> points, double level) {
  const Estimate& estimate = density.estimate();
  const auto on_levels = [&](const Sample& sample) {
    const Sample rows = reweighted(sample, [&](std::span<const double> row) {
      for (std::size_t k = 0; k < section.fixed.size(); ++k) {
        const std::size_t j = section.fixed[k];
        if (std::abs(row[j] - section.values[k]) > 0.5 * estimate.columns[j].width) return 0.0;
      }
      return 1.0;
    });
    return rows.groups.empty() ? rows : marginal_sample(rows, section.kept);
  };
  Sample rows = on_levels(density.sample());
  const Sample loose = reweighted(rows, [&](std::span<const double> row) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (is_column_atom(estimate, section.kept[k], row[k])) return 0.0;
    }
    return 1.0;
  });
  const Density all = density.marginal(section.kept);
  if (loose.groups.empty() || effective_size(loose) < least_cell_rows) {
    // Too few rows say nothing of the other columns, whose own marginal law then stands in.
    Intervals band = all.pdf_interval(points, level);
    std::ranges::fill(band.lower, 0.0);
    return band;
  }
  return Density(std::move(rows), all.options(),
                 density.conditional(section.fixed, section.values).estimate(),
                 changed(density.batches(), on_levels))
      .pdf_interval(points, level);
}

/// The limits where some columns are discrete: those of the probability of each point's levels over
/// their widths, times those of the other columns' density among the rows at these levels.
Intervals band_by_levels(const Density& density, const Density::State& state,
                         std::span<const double> points, double level) {
  const FittedLaw& law = state.law();
  const std::size_t dimension = law.dimension();
  std::vector<std::size_t> discrete;
  std::vector<std::size_t> others;
  for (std::size_t j = 0; j < dimension; ++j) (law.is_discrete(j) ? discrete : others).push_back(j);
  const std::size_t count = points.size() / dimension;
  std::map<std::vector<double>, std::vector<std::size_t>> cells;
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<double> levels;
    levels.reserve(discrete.size());
    for (const std::size_t j : discrete)
      levels.push_back(law.snapped(points[i * dimension + j], j));
    const auto is_level = [&](double x, std::size_t j) {
      return is_column_atom(state.estimate, j, x);
    };
    if (std::ranges::equal(levels, discrete, is_level)) cells[levels].push_back(i);
  }
  Intervals sides;
  double volume = 1.0;
  for (const std::size_t j : discrete) volume *= law.columns()[j].width;
  for (const auto& [levels, places] : cells) {
    const std::size_t first = sides.lower.size();
    sides.lower.resize(first + dimension, -infinity);
    sides.upper.resize(first + dimension, infinity);
    for (std::size_t k = 0; k < discrete.size(); ++k) {
      const double half = 0.5 * law.columns()[discrete[k]].width;
      sides.lower[first + discrete[k]] = levels[k] - half;
      sides.upper[first + discrete[k]] = levels[k] + half;
    }
  }
  const Intervals share = density.probability_interval(sides.lower, sides.upper, level);
  Intervals band{std::vector<double>(count), std::vector<double>(count)};
  for (std::size_t cell = 0; const auto& [levels, places] : cells) {
    std::vector<double> rest;
    for (const std::size_t i : places) {
      for (const std::size_t j : others) rest.push_back(points[i * dimension + j]);
    }
    const Intervals within =
        others.empty() ? Intervals{std::vector(places.size(), 1.0), std::vector(places.size(), 1.0)}
                       : band_within(density, {others, discrete, levels}, rest, level);
    for (std::size_t k = 0; k < places.size(); ++k) {
      band.lower[places[k]] = share.lower[cell] * within.lower[k] / volume;
      band.upper[places[k]] = share.upper[cell] * within.upper[k] / volume;
    }
    ++cell;
  }
  return band;
}

}  // namespace

Intervals Density::pdf_interval(std::span<const double> points, double level) const {
  const double deviations = deviations_for(level, batches());
  state_->require_rows("pdf_interval");
  require_lattice(dimension(), "pdf_interval takes");
  const std::vector<double> fit = pdf(points);
  // Under noise no row can be told to lie on an atom, unless its own bar is zero.
  const bool with_atoms =
      has_noise(sample()) && !rows_show_atoms(sample(), estimate(), state_->law());
  // A named rule's `pdf` is not the density of its law, whose error is the one that is modelled.
  Intervals intervals =
      std::ranges::any_of(estimate().columns, &ColumnAtoms::discrete)
          ? band_by_levels(*this, *state_, points, level)
          : state_->error_model(with_atoms)
                .band(points, estimate().is_proper() ? fit : state_->law().values(points),
                      deviations);
  const Sides ends = floors_and_caps(*this);
  for (std::size_t k = 0; k < points.size(); ++k) {
    const Bounds bounds = options().bounds.empty() ? Bounds{} : options().bounds[k % dimension()];
    const bool past_end = !bounds.periodic && !is_inside(ends[k % dimension()], points[k]);
    if (past_end || (!is_inside(bounds, wrapped(points[k], bounds)) && fit[k / dimension()] == 0.0))
      intervals.lower[k / dimension()] = intervals.upper[k / dimension()] = 0.0;
  }
  widen(intervals, fit);
  return intervals;
}

Intervals Density::probability_interval(std::span<const double> lower,
                                        std::span<const double> upper, double level) const {
  const double deviations = deviations_for(level, batches());
  state_->require_rows("probability_interval");
  const std::vector<double> fit = probability(lower, upper);
  // A box that leaves some axes whole is measured on the marginal of the others, which is sharper.
  struct Batch {
    std::vector<std::size_t> places;
    std::vector<Sides> boxes;
    std::vector<double> fitted;
  };
  std::map<std::vector<std::size_t>, Batch> batches;
  for (std::size_t i = 0; i < fit.size(); ++i) {
    std::vector<std::size_t> axes;
    Sides box;
    for (std::size_t j = 0; j < dimension(); ++j) {
      const Bounds side{lower[i * dimension() + j], upper[i * dimension() + j]};
      if (side.lower == -infinity && side.upper == infinity) continue;
      axes.push_back(j);
      box.push_back(side);
    }
    if (axes.empty() || std::isnan(fit[i])) continue;
    batches[axes].places.push_back(i);
    batches[axes].fitted.push_back(fit[i]);
    batches[axes].boxes.push_back(std::move(box));
  }
  Intervals intervals{fit, fit};
  for (const auto& [axes, batch] : batches) {
    const Density part = marginal(axes);
    const Intervals found = shares(*part.state_, batch.boxes, batch.fitted, deviations);
    for (std::size_t k = 0; k < batch.places.size(); ++k) {
      intervals.lower[batch.places[k]] = found.lower[k];
      intervals.upper[batch.places[k]] = found.upper[k];
    }
  }
  widen(intervals, fit);
  return intervals;
}

Intervals Density::quantile_interval(std::span<const double> probabilities, double level) const {
  const double deviations = deviations_for(level, batches());
  state_->require_line("quantile_interval");
  state_->require_rows("quantile_interval");
  const std::vector<double> fit = ppf(probabilities);
  Intervals intervals{quantile_limits(*this, *state_, probabilities, deviations, false),
                      quantile_limits(*this, *state_, probabilities, deviations, true)};
  for (std::size_t i = 0; i < fit.size(); ++i) {
    if (probabilities[i] == 0.0 || probabilities[i] == 1.0)
      intervals.lower[i] = intervals.upper[i] = fit[i];
  }
  widen(intervals, fit);
  return intervals;
}

Intervals Density::atom_interval(std::span<const double> values, double level) const {
  const double deviations = deviations_for(level, batches());
  state_->require_line("atom_interval");
  state_->require_rows("atom_interval");
  std::vector<double> below(values.begin(), values.end());
  for (double& value : below) value = std::nextafter(value, -infinity);
  const bool noisy = has_noise(sample());
  const Bounds& bounds = state_->law().bounds()[0];
  if (noisy && bounds.periodic) refuse("atom_interval takes no periodic column under noise");
  const std::vector<double> fit = probability(below, values);
  Intervals intervals{fit, fit};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!is_inside(bounds, wrapped(values[i], bounds))) continue;
    const Bounds limits = noisy ? state_->atom_limits(values[i], deviations)
                                : recorded_limits(*state_, {below[i], values[i]}, deviations);
    intervals.lower[i] = limits.lower;
    intervals.upper[i] = limits.upper;
  }
  widen(intervals, fit);
  return intervals;
}

NoiseCheck Density::check_noise() const {
  state_->require_rows("check_noise");
  std::vector<Sample> rows(dimension());
  std::vector<FittedColumn> columns;
  for (std::size_t axis = 0; axis < dimension(); ++axis) {
    // Unlike a marginal's own rows, these tell how far a summary has blurred them.
    rows[axis] = dimension() > 1 ? marginal_sample(state_->counted_rows(), {&axis, 1})
                                 : state_->counted_rows();
    // The marginal's state lives on in this density's.
    columns.push_back({&rows[axis], &marginal({&axis, 1}).state_->law()});
  }
  return check_columns(columns);
}

}  // namespace lepski
