// The global rule's search: it starts on a coarse lattice, and moves down the bandwidth grid only
// while the choice is near the finest bandwidth that the lattice resolves.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/threads.hpp"
#include "estimators/rules/norms.hpp"
#include "estimators/rules/notices.hpp"
#include "estimators/rules/search.hpp"
#include "grid/constants.hpp"
#include "grid/filters.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline rules {
namespace {

struct Problem {
  const Sample* sample;
  Box core;
  const Target* target;
  const BandwidthGrid* bandwidths;
  const Search* search;
};

/// The most nodes that a lattice may have, given that other norms than L2 hold every estimate.
double room_for(const Candidates& candidates, double p) {
  const double held = p == 2.0 ? 0.0 : 2.0 * candidates.count();
  return std::min(grid::tuning::most_nodes, tuning::most_family_values / std::max(held, 1.0));
}

Coordinates selection_cells(const Sample& sample, const Target& target,
                            const Candidates& candidates) {
  return cells_for(sample, target, candidates.finest(), tuning::selection_oversampling);
}

/// Wrapping round needs the kernel's reach only once, not to either side.
LatticeLayout unfolded_layout(const Sample& sample, const Box& core, const Target& target,
                              const Candidates& candidates) {
  const Coordinates margins = scaled(margins_for(sample, target, candidates.coarsest()), 0.5);
  return lay_out(target, core.widened(margins), selection_cells(sample, target, candidates));
}

Selection select(const Problem& problem, const Candidates& candidates, double p) {
  check_interrupt();
  const auto& [sample, core, target, bandwidths, search] = problem;
  const double room = room_for(candidates, p);
  LatticeLayout layout;
  if (search->candidates) {
    layout = unfolded_layout(*sample, core, *target, candidates);
    require_room(layout.cells, room);
  } else {
    const auto& most = p == 2.0 ? tuning::search_cells : tuning::lp_search_cells;
    layout = lay_out(*target, core.widened(scaled(bandwidths->scales(), tuning::selection_margin)),
                     selection_cells(*sample, *target, candidates),
                     std::min(room, most[target->dimension - 1]));
    require_room(layout.cells, grid::tuning::most_nodes);
  }
  Smoother smoother(observe(*sample, layout.lattice), layout, *target);
  if (p == 2.0) {
    return select_in_l2(smoother, *target, candidates, search->family, search->constants.global);
  }
  smoother.count_squares(*sample, total_weight(*sample));
  return select_in_lp(smoother, candidates, search->family, p, search->constants);
}

Choice choose_in(const Problem& problem, const Window& window, double p) {
  const Candidates candidates = problem.bandwidths->candidates(window);
  Choice choice;
  choice.selection = select(problem, candidates, p);
  choice.bandwidth = candidates.bandwidth(choice.selection.chosen);
  choice.depths = window.depths_of(candidates, choice.selection.chosen);
  return choice;
}

Choice descend_in_l2(const Problem& problem) {
  const BandwidthGrid& bandwidths = *problem.bandwidths;
  const std::size_t dimension = problem.target->dimension;
  const int span = tuning::l2_levels[dimension - 1] - 1;
  // An isotropic grid has shorter steps, and the same range takes more of them.
  const double ratio = tuning::grid_ratio[dimension - 1];
  const int levels = bandwidths.steps(std::pow(ratio, span));
  const int reserve = bandwidths.steps(std::pow(ratio, tuning::levels_in_reserve[dimension - 1]));
  Depths finest{};
  finest.fill(
      std::min(levels, bandwidths.steps(std::pow(effective_size(*problem.sample) + 8.0, 2.0 / 3))));
  while (true) {
    const Window window = bandwidths.around(finest, levels, 0);
    Choice choice = choose_in(problem, window, 2.0);
    finest = window.finest;
    for (std::size_t j = 0; j < dimension; ++j) {
      if (finest[j] - choice.depths[j] >= reserve) continue;
      finest[j] = std::min(finest[j] + levels / 3, bandwidths.deepest()[j]);
    }
    if (finest == window.finest) return choice;
  }
}

/// Each axis moves in one direction only, so the search ends.
Choice refine_in_lp(const Problem& problem, Depths centre) {
  const BandwidthGrid& bandwidths = *problem.bandwidths;
  const std::size_t dimension = problem.target->dimension;
  const int aside =
      problem.search->isotropic && dimension > 1 ? 5 : tuning::lp_levels_aside[dimension - 1];
  Depths direction{};
  while (true) {
    const Window window = bandwidths.around(centre, aside, aside);
    Choice choice = choose_in(problem, window, problem.search->p);
    const Depths before = centre;
    for (std::size_t j = 0; j < dimension; ++j) {
      const int depth = choice.depths[j];
      const bool finer =
          depth == window.finest[j] && depth < bandwidths.deepest()[j] && direction[j] >= 0;
      const bool coarser = depth == window.coarsest[j] && depth > 0 && direction[j] <= 0;
      if (!finer && !coarser) continue;
      direction[j] = finer ? 1 : -1;
      // The narrowest windows move past this choice, and hold it at their other edge.
      centre[j] = std::clamp(depth + (aside == 1 ? direction[j] : 0), 0, bandwidths.deepest()[j]);
    }
    if (centre == before) return choice;
  }
}

/// Between two bounds the coarsest estimate is flat, which may well be right.
bool enclosed(const Bounds& bounds) { return std::isfinite(bounds.upper - bounds.lower); }

Choice choose_among(const Problem& problem, const Candidates& candidates) {
  Choice choice;
  choice.selection = select(problem, candidates, problem.search->p);
  choice.bandwidth = candidates.bandwidth(choice.selection.chosen);
  if (auto notice = end_of_given_grid(candidates, choice.selection.chosen)) {
    choice.notices.push_back(std::move(*notice));
  }
  return choice;
}

}  // namespace

bool has_room_for(const Candidates& candidates, const Sample& sample, const Box& core,
                  const Target& target, double p) {
  return unfolded_layout(sample, core, target, candidates).cells <= room_for(candidates, p);
}

Choice choose_globally(const Sample& sample, const Box& core, const Target& target,
                       const BandwidthGrid& bandwidths, const Search& search) {
  const Problem problem{&sample, core, &target, &bandwidths, &search};
  if (search.candidates) return choose_among(problem, *search.candidates);
  Choice choice = descend_in_l2(problem);
  if (search.p != 2.0) choice = refine_in_lp(problem, choice.depths);
  for (std::size_t j = 0; j < target.dimension && choice.notices.empty(); ++j) {
    const bool last = choice.depths[j] == bandwidths.deepest()[j];
    const bool finest = last && !bandwidths.has_floor(j);
    const bool coarsest = choice.depths[j] == 0 && !last && !enclosed(target.bounds[j]);
    if (finest || coarsest)
      choice.notices.push_back(grid_end_notice(j, choice.bandwidth[j], finest, false));
  }
  return choice;
}

}  // namespace lepski::inline rules
