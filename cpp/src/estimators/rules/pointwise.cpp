// The pointwise rule's search: a window of the bandwidth grid around each part's L2 choice,
// extended to finer bandwidths while some point asks for them.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>
#include <utility>

#include "estimators/rules/core.hpp"
#include "estimators/rules/linear.hpp"
#include "estimators/rules/local.hpp"
#include "estimators/rules/notices.hpp"
#include "estimators/rules/search.hpp"
#include "field/field_queries.hpp"
#include "grid/constants.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline rules {
namespace {

struct Outcome {
  Candidates candidates;
  LocalChoice choice;
  /// For each axis and level, the share of the estimate's absolute mass where it was chosen.
  std::vector<std::vector<double>> usage;
  /// On each axis, whether the noise, the rounding or the cells allow nothing finer.
  std::array<bool, max_lattice_dimension> at_floor{};
};

/// A part, with the bandwidths that it allows and its global L2 choice among them.
struct Piloted {
  Portion part;
  BandwidthGrid bandwidths;
  Choice pilot;

  /// The part's integrated variance without noise, up to a factor that all parts share.
  [[nodiscard]] double log_variance() const {
    return std::transform_reduce(pilot.bandwidth.begin(), pilot.bandwidth.end(),
                                 std::log(part.share), std::plus(),
                                 [](double bandwidth) { return -std::log(bandwidth); });
  }
};

Piloted piloted(Portion part, const Target& target, Search search) {
  search.p = 2.0;
  search.family = Family::join;
  const BandwidthGrid bandwidths(part.rows, target, part.scales, search.isotropic);
  Choice pilot = choose_globally(part.rows, box_of(part.rows), target, bandwidths, search);
  return {std::move(part), bandwidths, std::move(pilot)};
}

/// The levels that a search starts with, to the coarse and the fine side of its centre.
struct Levels {
  int coarser, finer, stride;

  Levels(const Target& target, const Search& search, bool slight)
      : coarser(
            (slight ? tuning::slight_coarser : tuning::pointwise_coarser)[target.dimension - 1]),
        finer((slight ? tuning::slight_finer : tuning::pointwise_finer)[target.dimension - 1]),
        stride(tuning::pointwise_stride[search.isotropic ? 0 : target.dimension - 1]) {}

  [[nodiscard]] Window around(const Depths& centre, const BandwidthGrid& bandwidths) const {
    return bandwidths.around(centre, coarser, finer, stride);
  }
};

LatticeLayout layout_for(const Piloted& own, const Target& target, const Window& window) {
  return local_layout(own.part.rows, target, own.bandwidths.candidates(window),
                      tuning::pointwise_reach_share);
}

bool is_slight(const Piloted& own, const Piloted& leading) {
  const bool quiet =
      own.log_variance() < leading.log_variance() + std::log(tuning::slight_variance);
  return own.part.share < tuning::slight_share[quiet ? 1 : 0];
}

/// Every part, with the leading one first. A crowded one is replaced by its core and the rest.
std::vector<Piloted> plan(std::vector<Portion> parts, const Target& target, const Search& search) {
  const double crowded = tuning::crowded_share * tuning::pointwise_cells[target.dimension - 1];
  std::vector<Piloted> planned;
  for (Portion& part : parts) {
    const Piloted& own = planned.emplace_back(piloted(std::move(part), target, search));
    const Window window = Levels(target, search, false).around(own.pilot.depths, own.bandwidths);
    if (is_slight(own, planned.front()) || layout_for(own, target, window).cells <= crowded)
      continue;
    if (auto halves = split_off_core(own.part, target, own.pilot.bandwidth)) {
      planned.pop_back();
      for (Portion& half : *halves) planned.push_back(piloted(std::move(half), target, search));
    }
  }
  return planned;
}

Outcome run(const Portion& part, const LatticeLayout& layout, const Target& target,
            Candidates candidates, const Choice& pilot, const Search& search) {
  Outcome outcome{std::move(candidates), {}, {}, {}};
  outcome.choice =
      choose_locally(part.rows, layout, target, outcome.candidates, pilot.bandwidth, search);
  std::vector<double> masses(outcome.candidates.size());
  double total = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < outcome.choice.values.size(); ++i) {
    masses[outcome.choice.chosen[i]] += std::abs(outcome.choice.values[i]);
    total += std::abs(outcome.choice.values[i]);
  }
  for (const auto& axis : outcome.candidates.axes) outcome.usage.emplace_back(axis.size());
  for (std::size_t h = 0; h < masses.size(); ++h) {
    const std::vector<std::size_t> levels = outcome.candidates.levels(h);
    for (std::size_t j = 0; j < levels.size(); ++j)
      outcome.usage[j][levels[j]] += masses[h] / total;
  }
  return outcome;
}

Outcome run_on_grid(const Piloted& own, const Target& target, const Search& search, bool slight) {
  const auto& [part, bandwidths, pilot] = own;
  const Levels levels(target, search, slight);
  const double room = tuning::pointwise_cells[target.dimension - 1];
  // An atom draws the L2 choice to scales that no lattice over the whole part can hold.
  Depths centre = pilot.depths;
  Window window = levels.around(centre, bandwidths);
  while (layout_for(own, target, window).cells > room && std::ranges::max(centre) > 0) {
    const int deepest = std::ranges::max(centre);
    std::ranges::replace(centre, deepest, deepest - 1);
    window = levels.around(centre, bandwidths);
  }

  LatticeLayout layout = layout_for(own, target, window);
  require_room(layout.cells, grid::tuning::most_nodes);
  while (true) {
    Outcome outcome = run(part, layout, target, bandwidths.candidates(window), pilot, search);
    const Depths before = window.finest;
    for (std::size_t j = 0; j < target.dimension; ++j) {
      const int strides_left = (bandwidths.deepest()[j] - before[j]) / levels.stride;
      outcome.at_floor[j] = strides_left == 0 && bandwidths.has_floor(j);
      const std::vector<double>& usage = outcome.usage[j];
      const auto watched =
          std::min<std::ptrdiff_t>(tuning::watched_levels[target.dimension - 1], std::ssize(usage));
      const double near_finest = std::reduce(usage.begin(), usage.begin() + watched);
      if (near_finest < tuning::mass_worth_refining[target.dimension - 1]) continue;
      window.finest[j] += levels.stride * std::min(levels.finer, strides_left);
    }
    if (slight || window.finest == before) return outcome;
    layout = layout_for(own, target, window);
    const double work = layout.cells * bandwidths.candidates(window).count();
    if (layout.cells > room || work > tuning::pointwise_work) return outcome;
  }
}

void add_to(Estimate& estimate, const Outcome& outcome, double share) {
  Patch& patch = estimate.surface.field.patches.emplace_back(outcome.choice.patch);
  for (double& coefficient : patch.coefficients) coefficient *= share;
  BandwidthMap& map = estimate.local_bandwidths.emplace_back(BandwidthMap{patch.lattice, {}});
  const std::size_t dimension = patch.lattice.dimension;
  const std::vector<double> table = outcome.candidates.table();
  map.bandwidths.reserve(outcome.choice.chosen.size() * dimension);
  for (const std::uint32_t h : outcome.choice.chosen) {
    for (std::size_t j = 0; j < dimension; ++j) map.bandwidths.push_back(table[h * dimension + j]);
  }
}

/// Reports the median bandwidth by mass, and whether much of the mass sits at the finest.
void describe(Estimate& estimate, const Outcome& outcome, bool users) {
  estimate.selection = outcome.choice.at_peak;
  for (std::size_t j = 0; j < outcome.usage.size(); ++j) {
    const std::vector<double>& usage = outcome.usage[j];
    const std::vector<double>& axis = outcome.candidates.axes[j];
    std::size_t level = 0;
    for (double below = usage[0]; below < 0.5 && level + 1 < usage.size();) below += usage[++level];
    estimate.bandwidth.push_back(axis[level]);
    const bool expected = axis.size() < 3 || outcome.at_floor[j];
    if (usage.front() > 0.5 && !expected && estimate.notices.empty()) {
      estimate.notices.push_back(grid_end_notice(j, axis.front(), true, users));
    }
  }
}

/// An outlying part whose rows lie too far apart for a lattice takes the coarsest candidate.
void add_scattered(Estimate& estimate, const Sample& rows, double weight, const Target& target,
                   const Candidates& candidates) {
  Surface surface = linear_estimate(rows, target, candidates.coarsest());
  scale(surface.field, total_weight(rows) / weight);
  std::ranges::move(surface.field.patches, std::back_inserter(estimate.surface.field.patches));
  if (!surface.direct) return;
  if (estimate.surface.direct) {
    std::ranges::move(surface.direct->sample.groups,
                      std::back_inserter(estimate.surface.direct->sample.groups));
  } else {
    estimate.surface.direct = std::move(surface.direct);
    estimate.surface.direct->total_weight = weight;
  }
}

void add_on_grids(Estimate& estimate, std::vector<Portion> parts, const Target& target,
                  const Search& search) {
  const std::vector<Piloted> planned = plan(std::move(parts), target, search);
  for (const Piloted& own : planned) {
    const Outcome outcome = run_on_grid(own, target, search, is_slight(own, planned.front()));
    add_to(estimate, outcome, own.part.share);
    if (&own == planned.data()) describe(estimate, outcome, false);
  }
}

void add_on_candidates(Estimate& estimate, const std::vector<Portion>& parts, const Target& target,
                       const Search& search, const Candidates& candidates) {
  const double weight = total_weight(parts.front().rows) / parts.front().share;
  for (const Portion& part : parts) {
    const bool leading = &part == parts.data();
    const LatticeLayout layout = local_layout(part.rows, target, candidates, 1.0);
    if (!leading && layout.cells > tuning::pointwise_cells[target.dimension - 1]) {
      add_scattered(estimate, part.rows, weight, target, candidates);
      continue;
    }
    require_room(layout.cells, grid::tuning::most_nodes);
    const Choice pilot = piloted(part, target, search).pilot;
    const Outcome outcome = run(part, layout, target, candidates, pilot, search);
    add_to(estimate, outcome, part.share);
    if (leading) describe(estimate, outcome, true);
  }
}

}  // namespace

Estimate estimate_pointwise(std::vector<Portion> parts, const Target& target,
                            const Search& search) {
  Estimate estimate;
  estimate.kind = EstimateKind::surface;
  estimate.surface.field = {target.dimension, {}, {}, target.field_bounds()};
  if (search.candidates) {
    add_on_candidates(estimate, parts, target, search, *search.candidates);
  } else {
    add_on_grids(estimate, std::move(parts), target, search);
  }
  // Where maps overlap, the finer one holds the rows.
  std::ranges::stable_sort(estimate.local_bandwidths, {}, [](const BandwidthMap& map) {
    return map.lattice.cell_volume() * static_cast<double>(map.lattice.size());
  });
  return estimate;
}

}  // namespace lepski::inline rules
