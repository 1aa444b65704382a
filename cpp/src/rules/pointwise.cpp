// The pointwise rule's search: a window of the ladder around each part's L2 choice, extended to
// finer bandwidths while some point asks for them.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <utility>

#include "density/field_queries.hpp"
#include "rules/linear.hpp"
#include "rules/local.hpp"
#include "rules/search.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

/// Far from the rows only the coarsest kernels are felt, and they are low there.
constexpr double default_reach_share = 0.5;

struct Outcome {
  Candidates candidates;
  LocalChoice choice;
  /// For each axis and level, the share of the estimate's absolute mass where it was chosen.
  std::vector<std::vector<double>> usage;
};

Choice pilot_for(const Part& part, const Target& target, const Ladder& ladder, Search search) {
  search.p = 2.0;
  search.family = Family::join;
  return choose_globally(part.rows, box_of(part.rows), target, ladder, search);
}

Outcome run(const Part& part, const Layout& layout, const Target& target, Candidates candidates,
            const Choice& pilot, const Search& search) {
  Outcome outcome{std::move(candidates), {}, {}};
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

Outcome run_on_ladder(const Part& part, const Target& target, const Ladder& ladder,
                      const Search& search) {
  const Choice pilot = pilot_for(part, target, ladder, search);
  Depths centre = pilot.depths;

  const std::size_t row = search.isotropic ? 0 : target.dimension - 1;
  const int stride = tuning::pointwise_stride[row];
  const bool slight = part.share < tuning::share_worth_refining;
  const int coarser = tuning::pointwise_coarser[target.dimension - 1] / (slight ? 2 : 1);
  const int finer = tuning::pointwise_finer[target.dimension - 1] / (slight ? 3 : 1);
  const double room = tuning::pointwise_cells[target.dimension - 1];
  const auto layout_for = [&](const Window& window) {
    return local_layout(part.rows, target, ladder.candidates(window), default_reach_share);
  };
  // An atom draws the L2 choice to scales that no lattice over the whole part can hold.
  Window window = ladder.around(centre, coarser, finer, stride);
  while (layout_for(window).cells > room && std::ranges::max(centre) > 0) {
    const int deepest = std::ranges::max(centre);
    std::ranges::replace(centre, deepest, deepest - 1);
    window = ladder.around(centre, coarser, finer, stride);
  }

  Layout layout = layout_for(window);
  require_room(layout.cells, tuning::most_nodes);
  while (true) {
    Outcome outcome = run(part, layout, target, ladder.candidates(window), pilot, search);
    if (slight) return outcome;
    const Depths before = window.finest;
    for (std::size_t j = 0; j < target.dimension; ++j) {
      if (outcome.usage[j].front() < tuning::mass_worth_refining[target.dimension - 1]) continue;
      window.finest[j] += stride * std::min(finer, (ladder.deepest()[j] - before[j]) / stride);
    }
    layout = layout_for(window);
    const double work = layout.cells * static_cast<double>(ladder.candidates(window).size());
    if (window.finest == before || layout.cells > room || work > tuning::pointwise_work)
      return outcome;
  }
}

void add_to(Estimate& estimate, const Outcome& outcome, double share) {
  Patch& patch = estimate.raw->field.patches.emplace_back(outcome.choice.patch);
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
void describe(Estimate& estimate, const Outcome& outcome, const Ladder& ladder, bool users) {
  estimate.selection = outcome.choice.at_peak;
  for (std::size_t j = 0; j < outcome.usage.size(); ++j) {
    const std::vector<double>& usage = outcome.usage[j];
    const std::vector<double>& axis = outcome.candidates.axes[j];
    std::size_t level = 0;
    for (double below = usage[0]; below < 0.5 && level + 1 < usage.size();) below += usage[++level];
    estimate.bandwidth.push_back(axis[level]);
    const bool expected = axis.size() < 3 || (!users && ladder.has_floor(j));
    if (usage.front() > 0.5 && !expected && estimate.notices.empty()) {
      estimate.notices.push_back(grid_end_notice(j, axis.front(), true, users));
    }
  }
}

/// An outlying part whose rows lie too far apart for a lattice takes the coarsest candidate.
void add_scattered(Estimate& estimate, const Sample& rows, double weight, const Target& target,
                   const Candidates& candidates) {
  Surface surface = linear_estimate(rows, target, coarsest_of(candidates));
  scale(surface.field, total_weight(rows) / weight);
  std::ranges::move(surface.field.patches, std::back_inserter(estimate.raw->field.patches));
  if (!surface.direct) return;
  if (estimate.raw->direct) {
    std::ranges::move(surface.direct->sample.groups,
                      std::back_inserter(estimate.raw->direct->sample.groups));
  } else {
    estimate.raw->direct = std::move(surface.direct);
    estimate.raw->direct->total_weight = weight;
  }
}

}  // namespace

Estimate estimate_pointwise(const std::vector<Part>& parts, const Target& target,
                            const Search& search) {
  Estimate estimate;
  estimate.raw.emplace().field = {target.dimension, {}, {}, target.field_bounds()};
  const double weight = total_weight(parts.front().rows) / parts.front().share;
  for (const Part& part : parts) {
    const bool leading = &part == parts.data();
    const Ladder ladder(part.rows, target, part.scales, search.isotropic);
    Outcome outcome;
    if (search.candidates) {
      const Layout layout = local_layout(part.rows, target, *search.candidates, 1.0);
      if (!leading && layout.cells > tuning::pointwise_cells[target.dimension - 1]) {
        add_scattered(estimate, part.rows, weight, target, *search.candidates);
        continue;
      }
      require_room(layout.cells, tuning::most_nodes);
      outcome = run(part, layout, target, *search.candidates,
                    pilot_for(part, target, ladder, search), search);
    } else {
      outcome = run_on_ladder(part, target, ladder, search);
    }
    add_to(estimate, outcome, part.share);
    if (leading) describe(estimate, outcome, ladder, search.candidates.has_value());
  }
  // Where maps overlap, the finer one holds the rows.
  std::ranges::stable_sort(estimate.local_bandwidths, {}, [](const BandwidthMap& map) {
    return map.lattice.cell_volume() * static_cast<double>(map.lattice.size());
  });
  return estimate;
}

}  // namespace lepski
