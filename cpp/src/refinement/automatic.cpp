#include "refinement/automatic.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/threads.hpp"
#include "density/field_queries.hpp"
#include "engines.hpp"
#include "fit/checks.hpp"
#include "refinement/atoms.hpp"
#include "refinement/edges.hpp"
#include "refinement/part_fit.hpp"
#include "refinement/strays.hpp"
#include "spectrum/marginal.hpp"
#include "spectrum/parts.hpp"
#include "spectrum/rounding.hpp"
#include "spectrum/statistics.hpp"

namespace lepski {
namespace {

/// For an axis on which a part's rows are all equal: a small share of the narrowest other part.
std::vector<double> least_deviations(std::span<const Sample> parts, const Sample& whole) {
  std::vector<double> least;
  for (std::size_t j = 0; j < whole.dimension(); ++j) {
    double narrowest = range_of(whole, j).width();
    for (const Sample& part : parts) {
      const double width = range_of(part, j).width();
      if (width > 0.0) narrowest = std::min(narrowest, width);
    }
    least.push_back(1e-3 * narrowest);
  }
  return least;
}

/// The user's bounds, tightened to any jump that the part's rows show.
Limits limits_of(const Sample& part, const Rounding& rounding, std::span<const Bounds> bounds) {
  Limits limits = find_edges(part, rounding);
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    // An edge that is no farther from a bound than chance allows is that bound.
    const Range range = range_of(part, j);
    const Bounds edge = limits[j];
    limits[j] = bounds[j];
    if (bounds[j].periodic) continue;
    if (range.lower - bounds[j].lower > 8.0 * (range.lower - edge.lower))
      limits[j].lower = edge.lower;
    if (bounds[j].upper - range.upper > 8.0 * (edge.upper - range.upper))
      limits[j].upper = edge.upper;
    if (std::isinf(bounds[j].lower)) limits[j].lower = edge.lower;
    if (std::isinf(bounds[j].upper)) limits[j].upper = edge.upper;
  }
  return limits;
}

/// Records the jumps that lie at the ends of the whole sample and are not the user's own bounds.
void report_edges(const Limits& limits, const Sample& whole, std::span<const Bounds> bounds,
                  std::vector<Bounds>& edges) {
  for (std::size_t j = 0; j < edges.size(); ++j) {
    const Range range = range_of(whole, j);
    const Bounds given = bounds.empty() ? Bounds{} : bounds[j];
    if (limits[j].lower > given.lower && limits[j].lower <= range.lower)
      edges[j].lower = limits[j].lower;
    if (limits[j].upper < given.upper && limits[j].upper >= range.upper)
      edges[j].upper = limits[j].upper;
  }
}

/// Moves the seam of each periodic axis to the middle of its emptiest stretch, and the rows with
/// it.
std::vector<Bounds> with_quiet_seams(Sample& sample, std::vector<Bounds> bounds) {
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    if (!bounds[j].periodic) continue;
    constexpr std::size_t bins = 64;
    for (auto& [cloud, noise] : sample.groups) {
      cloud.lower[j] = bounds[j].lower;
      cloud.upper[j] = bounds[j].upper;
    }
    const std::vector<double> rows = histogram(sample, j, bins);
    std::vector<double> crowding(bins);
    for (std::size_t k = 0; k < bins; ++k) {
      for (std::size_t i = 0; i < bins; ++i) {
        const auto apart =
            static_cast<double>(std::min((k + bins - i) % bins, (i + bins - k) % bins));
        crowding[k] += rows[i] / (4.0 + apart * apart);
      }
    }
    const double period = bounds[j].upper - bounds[j].lower;
    const auto quietest =
        static_cast<double>(std::ranges::min_element(crowding) - crowding.begin());
    bounds[j].lower += period * (quietest + 0.5) / bins;
    bounds[j].upper = bounds[j].lower + period;
    for (auto& [cloud, noise] : sample.groups) {
      cloud.lower[j] = bounds[j].lower;
      cloud.upper[j] = bounds[j].upper;
      for (std::size_t i = j; i < cloud.points.size(); i += cloud.dimension) {
        cloud.points[i] = wrapped_into(bounds[j], cloud.points[i]);
      }
    }
  }
  return bounds;
}

Matrix rotation_of(const Frame& frame, const Lattice& lattice) {
  if (lattice.aligned()) return {};
  Matrix rotation(frame.dimension);
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    for (std::size_t k = 0; k < frame.dimension; ++k) rotation(j, k) = frame.axes[j][k];
  }
  return rotation;
}

}  // namespace

Estimate refine(Sample sample, const Options& options, std::span<const int> order,
                const tuning::Refinement& constants) {
  const std::size_t dimension = sample.dimension();
  const Sample whole = with_centred_noise(std::move(sample));
  const double total = total_weight(whole);
  const double size = effective_size(whole);
  Estimate estimate;
  sample = whole;
  estimate.atoms = extract_atoms(sample);
  const double continuous = total_weight(sample) / total;
  const Rounding rounding = find_rounding(sample);
  estimate.rounding = rounding.step;
  estimate.edges.resize(dimension);
  if (std::ranges::min(rounding.resolution) == 0.0) {
    for (Group& group : sample.groups) merge_repeats(group.cloud);
  }

  const std::vector<Bounds> bounds = with_quiet_seams(sample, options.bounds);
  std::vector<Sample> parts =
      split_into_parts(std::move(sample), options.bounds, rounding.resolution);
  std::ranges::stable_sort(parts, std::greater{},
                           [](const Sample& part) { return total_weight(part); });
  const std::vector<double> least = least_deviations(parts, whole);
  const auto few = [&](const Sample& part) {
    return effective_size(part) < 6.0 + 4.0 * static_cast<double>(dimension);
  };
  const auto shapeless =
      std::ranges::stable_partition(parts.begin() + 1, parts.end(), std::not_fn(few));
  Sample strays;
  for (Sample& part : shapeless) std::ranges::move(part.groups, std::back_inserter(strays.groups));
  parts.erase(shapeless.begin(), parts.end());

  std::vector<Frame> frames(parts.size());
  std::vector<PartFit> fits(parts.size());
  parallel_for(parts.size(), 1, [&](std::size_t k, std::size_t /*end*/, int /*thread*/) {
    frames[k] =
        make_frame(parts[k], limits_of(parts[k], rounding, bounds), rounding.resolution, least);
    fits[k] = fit_part(parts[k], frames[k], total_weight(parts[k]) / total, order, constants);
  });

  estimate.selection = std::move(fits.front().selection);
  const double* chosen = &estimate.selection.candidates[estimate.selection.chosen * dimension];
  estimate.bandwidth.assign(chosen, chosen + dimension);
  estimate.rotation = rotation_of(frames.front(), fits.front().patch.lattice);
  Field field{.dimension = dimension, .patches = {}, .blobs = {}, .bounds = options.bounds};
  for (std::size_t k = 0; k < parts.size(); ++k) {
    report_edges(frames[k].limits, whole, bounds, estimate.edges);
    for (std::size_t j = 0; j < bounds.size(); ++j) {
      if (bounds[j].periodic) fits[k].patch.limits[j] = options.bounds[j];
    }
    field.patches.push_back(std::move(fits[k].patch));
  }
  if (!order.empty()) {
    estimate.raw = Surface{.field = std::move(field), .direct = {}};
    return estimate;
  }
  if (!strays.groups.empty()) {
    Moments bulk = moments(pooled(parts.front()));
    std::vector<double> deviations;
    for (std::size_t j = 0; j < dimension; ++j)
      deviations.push_back(std::max(std::sqrt(bulk.covariance(j, j)), least[j]));
    field.blobs.push_back(
        stray_blobs(pooled(strays), total, bulk.mean, deviations, options.bounds));
  }
  add_spill(field, estimate.edges, rounding.step, size);
  add_floor(field, 0.3 / (size + 30.0));
  normalise(field, continuous);
  estimate.density = std::move(field);
  return estimate;
}

Estimate estimate_automatically(const Sample& sample, const Options& options,
                                std::span<const int> order) {
  return refine(sample, options, order, {});
}

}  // namespace lepski
