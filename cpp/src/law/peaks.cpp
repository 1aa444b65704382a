// A transformed term's hills are first found on its latent axes, where its pieces give the shape of
// any ridge. Their tops then climb the whole law, in the data's units.
#include "law/peaks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/random.hpp"
#include "field/field_queries.hpp"
#include "field/modes.hpp"

namespace lepski::inline law {
namespace {

// A dip of less than these shares of the height is rounding or the ripple of resampling, and the
// ripple of a tabulated transform.
constexpr double plain_dip = 1e-6;
constexpr double transformed_dip = 2e-3;

// A transform may have peaks far narrower than a latent cell. These many seeds, by dimension, are
// 3e-4, 0.015 and 0.1 deviations apart on a normal latent law.
constexpr std::array<double, max_lattice_dimension> seed_counts{1 << 15, 1 << 19, 1 << 20};

// A peak's mass may be split among this many hills, of several pieces and terms, until they join.
constexpr double fragments = 20.0;

// A term with less mass is a floor, and is searched only if nothing else has a hill.
constexpr double floor_mass = 1e-8;

// Off a lattice, each value of a law with discrete axes integrates every component.
constexpr std::size_t max_costly_hills = 64;
constexpr int max_level_passes = 8;

// Past three columns, hills first climb for so many rounds, and only those that stay apart go on.
constexpr int rough_rounds = 8;

/// The term's density at the points that these latent ones stand for. Discrete axes stay latent.
std::vector<double> own_heights(const FittedLaw& law, const LawTerm& term,
                                std::span<const double> points) {
  std::vector<double> heights = term.evaluator(true).values(points);
  for (std::size_t j = 0; j < law.dimension(); ++j) {
    if (law.is_discrete(j)) continue;
    for (std::size_t i = 0; i < heights.size(); ++i) {
      const double z = wrapped(points[i * law.dimension() + j], bounds_on(term.latent(), j));
      const double x = term.transform(j).inverse(z);
      const auto [above, slope] = term.transform(j)(x);
      const bool on_atom = z < above && term.jumps(j).find(x);
      heights[i] *= on_atom || !is_inside(law.bounds()[j], x) ? 0.0 : slope;
    }
  }
  return heights;
}

/// Equal for latent points that share their levels.
std::vector<double> cell_labels(const FittedLaw& law, const LawTerm& term,
                                std::span<const double> points) {
  std::vector<double> labels;
  for (std::size_t start = 0; start < points.size(); start += law.dimension()) {
    std::uint64_t label = 0;
    for (std::size_t j = 0; j < law.dimension(); ++j) {
      if (!law.is_discrete(j)) continue;
      const double x = term.transform(j).inverse(points[start + j]);
      label = Random::hash(label + term.jumps(j).find(x).value_or(-1));
    }
    labels.push_back(static_cast<double>(label));
  }
  return labels;
}

/// Most of a forest's hills lie on the slopes of others, which a join shows for a twentieth of the
/// cost of a climb.
void thin_out(std::vector<Hill>& hills, const Heights& heights, std::span<const Bounds> bounds,
              double least_mass) {
  if (hills.size() <= max_costly_hills) return;
  join_hills(hills, heights, bounds, transformed_dip);
  keep_heaviest(hills, least_mass);
}

/// In the data's units.
std::vector<Hill> hills_of(const FittedLaw& law, const LawTerm& term, double min_share) {
  const std::size_t dimension = law.dimension();
  const Heights heights = [&](auto points) { return own_heights(law, term, points); };
  const double least_mass = min_share * term.mass() / fragments;
  Seeding seeding{.spare = least_mass};
  if (!term.is_plain() && dimension <= max_lattice_dimension)
    seeding.seeds = seed_counts[dimension - 1];
  if (law.discrete_axes() > 0)
    seeding.cells = [&](auto points) { return cell_labels(law, term, points); };
  std::vector<Hill> hills = rough_hills(term.latent(), heights, seeding);
  keep_heaviest(hills, least_mass);
  if (law.discrete_axes() == 0) {
    if (dimension > max_lattice_dimension) {
      thin_out(hills, heights, law.bounds(), term.mass() * min_share / 4);
      climb(hills, heights, rough_rounds);
    } else {
      climb(hills, heights);
    }
    join_hills(hills, heights, law.bounds(), transformed_dip);
  }
  for (Hill& hill : hills) {
    term.invert(hill.top);
    for (std::size_t j = 0; j < dimension; ++j) {
      if (law.is_discrete(j)) continue;
      const double slope = term.transform(j)(hill.top[j]).slope;
      for (std::size_t k = 0; k < dimension; ++k) hill.frame(j, k) /= slope;
    }
  }
  return hills;
}

/// Numbers the levels on each discrete axis, and makes the first step there one level long.
void number_levels(const FittedLaw& law, Hill& hill) {
  const std::size_t dimension = law.dimension();
  Matrix shape(dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    if (law.is_discrete(j)) {
      const std::vector<double>& levels = law.columns()[j].values;
      hill.top[j] = static_cast<double>(
          std::lower_bound(levels.begin(), levels.end() - 1, hill.top[j]) - levels.begin());
      shape(j, j) = 4.0;
      continue;
    }
    for (std::size_t k = 0; k < dimension; ++k) {
      for (std::size_t i = 0; i < dimension && !law.is_discrete(k); ++i)
        shape(j, k) += hill.frame(j, i) * hill.frame(k, i);
    }
  }
  hill.frame = cholesky(shape).value_or(hill.frame);
}

/// The bounds, in level numbers on the discrete axes.
std::vector<Bounds> numbered_bounds(const FittedLaw& law) {
  std::vector<Bounds> bounds = law.bounds();
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    if (!law.is_discrete(j)) continue;
    bounds[j].lower = -0.5;
    bounds[j].upper = static_cast<double>(law.columns()[j].values.size()) - 0.5;
  }
  return bounds;
}

/// From level numbers back to the data's units.
std::vector<double> at_levels(const FittedLaw& law, std::span<const double> numbered) {
  const std::vector<Bounds> bounds = numbered_bounds(law);
  std::vector<double> points(numbered.begin(), numbered.end());
  for (std::size_t k = 0; k < points.size(); ++k) {
    const std::size_t j = k % bounds.size();
    points[k] = wrapped(points[k], bounds[j]);
    if (!law.is_discrete(j)) continue;
    const double number = std::fmin(std::fmax(points[k] + 0.5, 0.0), bounds[j].upper);
    points[k] = law.columns()[j].values[static_cast<std::size_t>(number)];
  }
  return points;
}

std::vector<Hill> hills_of(const FittedLaw& law, double min_share) {
  std::vector<Hill> hills;
  for (const Atom& atom : law.atoms()) {
    if (law.discrete_axes() == law.dimension())
      hills.push_back({atom.point, 0.0, atom.share, Matrix(law.dimension())});
  }
  for (const bool floors : {false, true}) {
    for (const LawTerm& term : law.terms()) {
      if ((term.mass() < floor_mass) != floors) continue;
      std::ranges::move(hills_of(law, term, min_share), std::back_inserter(hills));
    }
    if (!hills.empty()) break;
  }
  keep_heaviest(hills, min_share / fragments);
  if (law.discrete_axes() == 0) return hills;
  if (law.dimension() > max_lattice_dimension) keep_heaviest(hills, 0.0, max_costly_hills);
  for (Hill& hill : hills) number_levels(law, hill);
  return hills;
}

void set_heights(std::span<Hill> hills, const Heights& heights) {
  std::vector<double> tops;
  for (const Hill& hill : hills) tops.insert(tops.end(), hill.top.begin(), hill.top.end());
  const std::vector<double> found = heights(tops);
  for (std::size_t k = 0; k < hills.size(); ++k) hills[k].height = found[k];
}

/// A climb's steps soon grow too short to change a level, so one that did is begun again.
void climb_levels(const FittedLaw& law, std::span<Hill> hills, const Heights& heights) {
  for (int pass = 0; pass < max_level_passes && !hills.empty(); ++pass) {
    std::vector<double> starts;
    for (const Hill& hill : hills) starts.insert(starts.end(), hill.top.begin(), hill.top.end());
    set_heights(hills, heights);
    climb(hills, heights);
    std::size_t moved = 0;
    for (std::size_t k = 0; k < hills.size(); ++k) {
      bool same = true;
      for (std::size_t j = 0; j < law.dimension(); ++j) {
        if (!law.is_discrete(j)) continue;
        hills[k].top[j] = std::floor(hills[k].top[j] + 0.5);
        same &= hills[k].top[j] == starts[k * law.dimension() + j];
      }
      if (!same) std::swap(hills[k], hills[moved++]);
    }
    hills = hills.first(moved);
  }
}

}  // namespace

std::vector<double> find_modes(const FittedLaw& law, const Heights& heights, double min_share) {
  const Heights numbered = [&](auto points) { return heights(at_levels(law, points)); };
  const bool plain = law.is_one_field() && law.discrete_axes() == 0;
  std::vector<Hill> hills =
      plain ? rough_hills(law.terms()[0].latent(), heights, {.spare = 0.1 * min_share})
            : hills_of(law, min_share);
  if (plain) keep_heaviest(hills, min_share / 2);
  if (law.discrete_axes() > 0 || law.dimension() > max_lattice_dimension) {
    set_heights(hills, numbered);
    thin_out(hills, numbered, numbered_bounds(law), min_share / 4);
  }
  if (law.discrete_axes() == 0 && law.dimension() > max_lattice_dimension) {
    climb(hills, numbered, rough_rounds);
    join_hills(hills, numbered, numbered_bounds(law), transformed_dip);
    keep_heaviest(hills, min_share);
  }
  climb_levels(law, hills, numbered);
  join_hills(hills, numbered, numbered_bounds(law), plain ? plain_dip : transformed_dip);
  std::vector<double> modes;
  for (const Hill& peak : hills) {
    if (peak.mass >= min_share || modes.empty())
      modes.insert(modes.end(), peak.top.begin(), peak.top.end());
  }
  return at_levels(law, modes);
}

}  // namespace lepski::inline law
