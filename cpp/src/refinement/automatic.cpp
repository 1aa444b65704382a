#include "refinement/automatic.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/threads.hpp"
#include "density/field_queries.hpp"
#include "engines.hpp"
#include "refinement/part_fit.hpp"
#include "refinement/shapes/atoms.hpp"
#include "refinement/shapes/edges.hpp"
#include "refinement/shapes/seams.hpp"
#include "refinement/shapes/strays.hpp"
#include "spectrum/marginal.hpp"
#include "spectrum/parts.hpp"
#include "spectrum/rounding.hpp"
#include "spectrum/statistics.hpp"
#include "tuning/canvas.hpp"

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
  add_floor(field, tuning::floor_rows / (size + 30.0));
  normalise(field, continuous);
  estimate.density = std::move(field);
  return estimate;
}

Estimate estimate_automatically(const Sample& sample, const Options& options,
                                std::span<const int> order) {
  return refine(sample, options, order, {});
}

}  // namespace lepski
