#include "estimators/rules/local.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <utility>

#include "base/simd.hpp"
#include "base/threads.hpp"
#include "field/patch_values.hpp"
#include "grid/filters.hpp"
#include "grid/interpolation.hpp"
#include "sample/statistics.hpp"
#include "select/sweep.hpp"

namespace lepski::inline rules {
namespace {

/// Enough nodes in a slab to hide the cost of starting on each candidate.
constexpr std::size_t slab_nodes = 4096;

struct Candidate {
  Patch estimate, variance;
  double peak = 0.0;    ///< sup |M_h|.
  double energy = 0.0;  ///< ||M_h||_2^2.
  double lambda = 0.0;  ///< The majorant is sqrt(lambda variance) + jump.
  double jump = 0.0;
};

struct LocalFamily {
  std::vector<Candidate> candidates;
  double pilot_energy = 0.0;
  double size = 0.0;  ///< The effective number of rows.
};

/// How many nodes each level of each axis needs over the layout's box.
std::vector<std::vector<std::size_t>> level_lengths(const Sample& rows, const LatticeLayout& layout,
                                                    const Target& target,
                                                    const Candidates& candidates) {
  const double oversampling = tuning::candidate_oversampling[target.dimension - 1];
  std::vector<std::vector<std::size_t>> lengths(target.dimension);
  for (std::size_t j = 0; j < target.dimension; ++j) {
    const auto most = static_cast<double>(layout.lattice.shape[j]);
    const double nyquist = std::numbers::pi / layout.lattice.steps[j][j];
    for (const double bandwidth : candidates.axes[j]) {
      const double share = oversampling * passband(rows, target, j, bandwidth).end / nyquist;
      const double needed = std::min(most, std::max(16.0, std::ceil(share * most * (1.0 - 1e-9))));
      lengths[j].push_back(fast_length(static_cast<std::size_t>(needed)));
    }
  }
  return lengths;
}

/// A false alarm costs in proportion to the energy, so it must be that much rarer.
void set_majorants(std::vector<Candidate>& family, double pilot_energy, double size,
                   const tuning::PointwiseConstants& constants) {
  // Between bounds, the coarsest kernels pass next to nothing of a derivative.
  const double least = 1e-6 * family[family.size() / 2].energy;
  const double coarsest = std::max(family.back().energy, least);
  for (Candidate& candidate : family) {
    const auto above = [&](double energy) {
      return candidate.energy > energy && energy > 0.0 ? std::log(candidate.energy / energy) : 0.0;
    };
    candidate.lambda = constants.base + constants.growth * above(coarsest) +
                       constants.beyond * above(std::max(pilot_energy, coarsest));
    candidate.jump = constants.bernstein * candidate.lambda * candidate.peak / size;
  }
}

LocalFamily make_family(const Sample& rows, const LatticeLayout& layout, const Target& target,
                        const Candidates& candidates, std::span<const double> pilot,
                        const Search& search) {
  const auto lengths = level_lengths(rows, layout, target, candidates);
  std::vector<Shape> shapes(candidates.size(), Shape{1, 1, 1});
  double values = 0.0;
  for (std::size_t h = 0; h < shapes.size(); ++h) {
    const std::vector<std::size_t> levels = candidates.levels(h);
    for (std::size_t j = 0; j < levels.size(); ++j) shapes[h][j] = lengths[j][levels[j]];
    values += 2.0 * static_cast<double>(shapes[h][0] * shapes[h][1] * shapes[h][2]);
  }
  if (search.candidates) require_room(values, tuning::most_family_values);

  Smoother smoother(observe(rows, layout.lattice), layout, target);
  smoother.count_squares(rows, total_weight(rows));
  const auto readable = [&](Patch patch) {
    patch = cropped(layout, std::move(patch));
    for (std::size_t j = 0; j < target.dimension; ++j) {
      if (target.bounds[j].periodic) patch.limits[j] = target.bounds[j];
    }
    return patch;
  };
  std::vector<Candidate> family(shapes.size());
  const std::size_t grain = 1 + (std::size_t{1} << 15U) / layout.lattice.size();
  parallel_for(family.size(), grain, [&](std::size_t begin, std::size_t end, int /*thread*/) {
    for (std::size_t h = begin; h < end; ++h) {
      const std::vector<double> bandwidth = candidates.bandwidth(h);
      Smoother::Variance variance = smoother.variance(bandwidth, shapes[h]);
      family[h] = {readable(smoother.estimate(bandwidth, shapes[h])),
                   readable(std::move(variance.patch)), variance.peak, variance.energy};
    }
  });

  const double pilot_energy = smoother.variance(pilot, layout.lattice.shape).energy;
  return {std::move(family), pilot_energy, smoother.size()};
}

LEPSKI_CLONES void to_majorants(std::span<double> variances, double lambda, double jump) {
#pragma omp simd
  for (std::size_t i = 0; i < variances.size(); ++i) {
    variances[i] = std::sqrt(lambda * (variances[i] > 0.0 ? variances[i] : 0.0)) + jump;
  }
}

/// The family at a block of nodes, as the sweep wants it.
struct Slab {
  std::vector<double> estimates, majorants;

  void fill(const std::vector<Candidate>& family, const Lattice& nodes, const Shape& first,
            const Shape& count) {
    const auto axes = node_axes(nodes, first, count);
    const std::size_t points = count[0] * count[1] * count[2];
    estimates.assign(family.size() * points, 0.0);
    majorants.assign(family.size() * points, 0.0);
    for (std::size_t h = 0; h < family.size(); ++h) {
      const std::span<double> row(&majorants[h * points], points);
      add_patch_grid(family[h].estimate, axes, {&estimates[h * points], points});
      add_patch_grid(family[h].variance, axes, row);
      to_majorants(row, family[h].lambda, family[h].jump);
    }
  }
};

Selection table_at(const std::vector<Candidate>& family, const Candidates& candidates,
                   const Lattice& nodes, std::size_t node, PointwiseSweep& sweep) {
  const Shape& shape = nodes.shape;
  Slab slab;
  slab.fill(family, nodes,
            {node / (shape[1] * shape[2]), node / shape[2] % shape[1], node % shape[2]}, {1, 1, 1});
  std::vector<double> comparison(family.size());
  std::vector<double> penalty(family.size());
  std::uint32_t chosen = 0;
  sweep.select(slab.estimates, slab.majorants, {&chosen, 1}, comparison, penalty);
  return choose(std::move(comparison), std::move(penalty), candidates.table());
}

void select_at_open_nodes(LocalChoice& result, const std::vector<bool>& open,
                          const std::vector<Candidate>& family, const Candidates& candidates,
                          const Lattice& nodes, const PointwiseSweep& sweep) {
  const std::size_t plane = nodes.shape[1] * nodes.shape[2];
  std::vector<PointwiseSweep> sweeps(thread_count(), sweep);
  std::vector<Slab> slabs(sweeps.size());
  const std::size_t grain = std::max<std::size_t>(1, slab_nodes / plane);
  parallel_for(nodes.shape[0], grain, [&](std::size_t begin, std::size_t end, int thread) {
    const std::size_t first = begin * plane;
    std::vector<std::uint32_t> chosen((end - begin) * plane);
    const auto flags = open.begin() + static_cast<std::ptrdiff_t>(first);
    if (std::none_of(flags, flags + std::ssize(chosen), std::identity())) return;
    Slab& slab = slabs[thread];
    slab.fill(family, nodes, {begin, 0, 0}, {end - begin, nodes.shape[1], nodes.shape[2]});
    sweeps[thread].select(slab.estimates, slab.majorants, chosen);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (!open[first + i]) continue;
      result.chosen[first + i] = chosen[i];
      result.values[first + i] = slab.estimates[chosen[i] * chosen.size() + i];
    }
  });
  const auto peak = std::ranges::max_element(result.values) - result.values.begin();
  if (open[peak]) result.at_peak = table_at(family, candidates, nodes, peak, sweeps.front());
}

/// Closes the nodes that chose a coarser kernel than the pilot. Returns the others' share of the
/// estimate's absolute mass.
double close_coarse_nodes(std::vector<bool>& open, const LocalChoice& result,
                          const LocalFamily& family) {
  double fine = 0.0;
  double total = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < open.size(); ++i) {
    // The pilot's own energy was summed on other nodes than its candidate's.
    open[i] = family.candidates[result.chosen[i]].energy >= 0.999 * family.pilot_energy;
    fine += open[i] ? std::abs(result.values[i]) : 0.0;
    total += std::abs(result.values[i]);
  }
  return fine / total;
}

}  // namespace

LatticeLayout local_layout(const Sample& rows, const Target& target, const Candidates& candidates,
                           double reach_share) {
  const Coordinates cell = cells_for(rows, target, candidates.finest(),
                                     tuning::pointwise_oversampling[target.dimension - 1]);
  const Coordinates margins = scaled(margins_for(rows, target, candidates.coarsest()), reach_share);
  return lay_out(target, box_of(rows).widened(margins), cell);
}

LocalChoice choose_locally(const Sample& rows, const LatticeLayout& layout, const Target& target,
                           const Candidates& candidates, std::span<const double> pilot,
                           const Search& search) {
  const Lattice nodes = support_nodes(layout, layout.lattice);
  const std::size_t plane = nodes.shape[1] * nodes.shape[2];
  require_room(static_cast<double>(plane * candidates.size()), tuning::most_nodes_in_all);
  LocalFamily family = make_family(rows, layout, target, candidates, pilot, search);
  const tuning::PointwiseConstants& constants = search.constants.pointwise;
  const PointwiseSweep sweep(candidates, constants.sweep);

  LocalChoice result;
  result.values.resize(nodes.size());
  result.chosen.resize(nodes.size());
  std::vector<bool> open(nodes.size(), true);
  set_majorants(family.candidates, family.pilot_energy, family.size, constants);
  select_at_open_nodes(result, open, family.candidates, candidates, nodes, sweep);
  if (search.p > 2.0) {
    if (const double share = close_coarse_nodes(open, result, family); share > 0.0) {
      const double power = std::min(1.0, constants.relief * (search.p - 2.0));
      set_majorants(family.candidates, family.pilot_energy / std::pow(share, power), family.size,
                    constants);
      select_at_open_nodes(result, open, family.candidates, candidates, nodes, sweep);
    }
  }
  result.patch = interpolating_patch(nodes, result.values, Ends::periodic);
  set_limits(layout, target, result.patch);
  return result;
}

}  // namespace lepski::inline rules
