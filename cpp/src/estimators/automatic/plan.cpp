#include "estimators/automatic/plan.hpp"

#include <algorithm>
#include <iterator>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "estimators/automatic/constants.hpp"
#include "estimators/automatic/shapes/edges.hpp"
#include "estimators/automatic/shapes/spikes.hpp"
#include "sample/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/parts.hpp"
#include "sample/statistics.hpp"
#include "sample/strays.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline automatic {
namespace {

/// Rows that wait to become a part, between the user's bounds or the jumps beside them.
struct Stretch {
  Sample rows;
  std::vector<Bounds> bounds;
};

std::vector<double> least_deviations(std::span<const Stretch> parts, const Sample& whole) {
  std::vector<double> least;
  for (std::size_t j = 0; j < whole.dimension(); ++j) {
    double narrowest = range_of(whole, j).width();
    for (const Stretch& part : parts) {
      const double width = range_of(part.rows, j).width();
      if (width > 0.0) narrowest = std::min(narrowest, width);
    }
    least.push_back(1e-3 * narrowest);
  }
  return least;
}

double density_of(const Part& part) {
  double density = total_weight(part.rows);
  for (std::size_t j = 0; j < part.frame.dimension; ++j) density /= part.frame.deviation[j];
  return density;
}

/// The two halves of a part along one of its axes, with a short taper between them.
std::pair<Sample, Sample> halves(const Part& part, std::size_t axis) {
  const Frame& frame = part.frame;
  const Lattice axes{.dimension = frame.dimension, .origin = frame.centre, .steps = frame.axes};
  const Coordinates dual = axes.duals()[axis];
  const double middle = 0.5 * (frame.lower[axis] + frame.upper[axis]);
  const double run = 0.08 * frame.extent(axis);
  return tapered(part.rows, [&](std::span<const double> point) {
    double along = 0.0;
    for (std::size_t k = 0; k < point.size(); ++k) along += dual[k] * (point[k] - frame.centre[k]);
    return 0.5 + (along - middle) / run;
  });
}

/// For a part with this share of the weight. Finer cells would be empty.
double most_nodes(const Part& part, double share) {
  const std::size_t rank = part.frame.dimension - 1;
  return std::min(tuning::most_grid_nodes[rank] * (part.tail ? tuning::tail_node_share : 1.0),
                  tuning::nodes_for_few_rows[rank] * (rank == 0 ? 1.0 : std::max(share, 1.0 / 3)) +
                      tuning::nodes_per_row * effective_size(part.rows));
}

/// Two pieces to take the place of a part that has detail finer than its lattice.
std::optional<std::pair<Sample, Sample>> finer_pieces(const Part& part) {
  if (part.tail || has_noise(part.rows)) return std::nullopt;
  if (part.layout.unresolved) return halves(part, *part.layout.unresolved);
  if (part.frame.dimension > 1) return std::nullopt;
  const double cell = part.frame.extent(0) / static_cast<double>(part.layout.fine[0]);
  return split_off_spike(part.rows,
                         2.0 * std::max(part.frame.resolution[0], cell_width(part.rows, 0)), cell);
}

/// Far out in a tail, noise is much finer than the smoothing, and undoing it would only cost time.
void drop_fine_noise(Part& part) {
  if (!part.tail || !has_noise(part.rows) || !std::ranges::all_of(part.bounds, is_open)) return;
  const std::vector<double> widths = noise_width(part.rows);
  const auto bandwidths = std::span(part.layout.bandwidth).first(widths.size());
  if (std::ranges::max(widths) > tuning::negligible_tail_noise * std::ranges::min(bandwidths))
    return;
  for (Group& group : part.rows.groups) group.noise = {};
}

/// The rows between each two jumps, split into parts that each fit a lattice.
std::vector<Stretch> stretches_of(Sample sample, std::span<const Bounds> bounds,
                                  std::span<const double> jumps, const Rounding& rounding) {
  std::vector<Stretch> stretches;
  for (std::size_t k = 0; k <= jumps.size(); ++k) {
    std::vector<Bounds> own(bounds.begin(), bounds.end());
    if (!jumps.empty()) own.resize(1);
    if (k > 0) own[0].lower = jumps[k - 1];
    if (k < jumps.size()) own[0].upper = jumps[k];
    const auto between = [&](std::span<const double> point) {
      return std::ranges::lower_bound(jumps, point[0]) ==
                     jumps.begin() + static_cast<std::ptrdiff_t>(k)
                 ? 1.0
                 : 0.0;
    };
    Sample rows = jumps.empty() ? std::exchange(sample, {}) : reweighted(sample, between);
    if (rows.groups.empty()) continue;
    // The cells beside a jump reach it, though their centroids do not.
    if (WeightedPoints& data = rows.groups.front().data; !jumps.empty()) {
      if (k > 0 && data.lower[0] - own[0].lower < data.extents.front())
        data.lower[0] = own[0].lower;
      if (k < jumps.size() && own[0].upper - data.upper[0] < data.extents.back())
        data.upper[0] = own[0].upper;
    }
    for (Sample& part : split_into_parts(std::move(rows), own, rounding.resolution))
      stretches.push_back({std::move(part), own});
  }
  // A few far rows do not pay for a curve of their own in the start, and under noise no comparison
  // brings them back. The bulk would then be bent to match their variance.
  for (std::size_t k = 0; k < stretches.size() && k < sample::tuning::most_parts; ++k) {
    if (!has_noise(stretches[k].rows) || std::ranges::any_of(bounds, &Bounds::periodic)) continue;
    if (auto sides = split_off_strays(stretches[k].rows)) {
      stretches[k].rows = std::move(sides->first);
      stretches.push_back({std::move(sides->second), stretches[k].bounds});
    }
  }
  return stretches;
}

}  // namespace

Plan plan_parts(Sample sample, const Sample& whole, const Rounding& rounding,
                std::span<const Bounds> bounds, std::span<const double> jumps) {
  const std::size_t rank = sample.dimension() - 1;
  const double total = total_weight(sample);
  const auto weight = [](const Sample& rows) { return total_weight(rows); };
  std::vector<Stretch> waiting = stretches_of(std::move(sample), bounds, jumps, rounding);
  Plan plan{.parts = {}, .isolated = {}, .least_deviations = least_deviations(waiting, whole)};
  double main_density = 0.0;
  for (int halvings = 0; !waiting.empty(); ++halvings) {
    std::ranges::stable_sort(waiting, std::greater{},
                             [&](const Stretch& next) { return weight(next.rows); });
    std::vector<Part> parts;
    for (auto& [rows, own] : std::exchange(waiting, {})) {
      const bool first = parts.empty() && plan.parts.empty();
      if (!first && effective_size(rows) < tuning::least_rows_for_a_shape[rank]) {
        std::ranges::move(rows.groups, std::back_inserter(plan.isolated.groups));
        continue;
      }
      const Frame frame = make_frame(rows, limits_of(rows, rounding, own), rounding.resolution,
                                     plan.least_deviations);
      Part& part = parts.emplace_back(
          Part{.rows = std::move(rows), .bounds = own, .frame = frame, .layout = {}});
      if (first) main_density = density_of(part);
      const double share = weight(part.rows) / total;
      const double sparseness = density_of(part) / main_density;
      part.tail =
          share < 0.1 && sparseness < 0.1 && share * share * sparseness < tuning::tail_part_energy;
    }
    parallel_for(parts.size(), 1, [&](std::size_t k, std::size_t /*end*/, int /*thread*/) {
      parts[k].layout = lay_out(parts[k].rows, parts[k].frame,
                                most_nodes(parts[k], weight(parts[k].rows) / total));
    });
    for (Part& part : parts) {
      drop_fine_noise(part);
      plan.resolved = plan.resolved && (part.tail || !part.layout.unresolved);
      const bool room = effective_size(whole) > tuning::least_rows_to_halve[rank] &&
                        halvings < tuning::most_halvings[rank] &&
                        plan.parts.size() + waiting.size() < sample::tuning::most_parts;
      auto finer = room ? finer_pieces(part) : std::nullopt;
      if (finer && !finer->first.groups.empty() && !finer->second.groups.empty()) {
        waiting.push_back({std::move(finer->first), part.bounds});
        waiting.push_back({std::move(finer->second), part.bounds});
      } else {
        plan.parts.push_back(std::move(part));
      }
    }
  }
  std::ranges::stable_sort(plan.parts, std::greater{},
                           [&](const Part& part) { return weight(part.rows); });
  return plan;
}

}  // namespace lepski::inline automatic
