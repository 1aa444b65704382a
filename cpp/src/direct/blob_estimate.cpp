#include "direct/blob_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "direct/blob_path.hpp"
#include "direct/bounded_blobs.hpp"
#include "direct/mixture_start.hpp"
#include "direct/subsets.hpp"
#include "spectrum/rounding.hpp"
#include "spectrum/statistics.hpp"
#include "tuning/direct.hpp"

namespace lepski {
namespace {

// Spreads each rounded value over its step, so that no component can collapse onto a tie.
void undo_rounding(Sample& sample, std::span<const double> steps) {
  std::mt19937_64 random(3);  // NOLINT(cert-*): a fit must repeat.
  for (std::size_t j = 0; j < steps.size(); ++j) {
    if (steps[j] == 0) continue;
    for (auto& [cloud, noise] : sample.groups) {
      for (std::size_t i = 0; i < cloud.size(); ++i) {
        const double uniform = static_cast<double>(random() >> 11U) * 0x1p-53;
        cloud.points[i * cloud.dimension + j] += steps[j] * (uniform - 0.5);
      }
    }
  }
}

void to_data_units(Estimate& estimate, std::span<const double> scales) {
  const auto rescale = [&](std::vector<double>& points) {
    for (std::size_t i = 0; i < points.size(); ++i) points[i] *= scales[i % scales.size()];
  };
  rescale(estimate.selection.candidates);
  rescale(estimate.bandwidth);
  double total = 0.0;
  for (const Blobs& blobs : estimate.density.blobs) {
    total += std::reduce(blobs.weights.begin(), blobs.weights.end());
  }
  for (Blobs& blobs : estimate.density.blobs) {
    rescale(blobs.centres);
    for (double& weight : blobs.weights) weight /= total;
    for (std::size_t e = 0; e < blobs.factor.values.size(); ++e) {
      blobs.factor.values[e] *= scales[e / scales.size()];
    }
  }
}

bool lacks_moments(const Group& group) {
  const Matrix covariance = group.noise.covariance(group.cloud.dimension);
  return !std::ranges::all_of(covariance.values, [](double x) { return std::isfinite(x); });
}

}  // namespace

Estimate estimate_by_blobs(const Sample& sample, const Options& options) {
  Estimate estimate;
  Sample standard = shuffled(with_centred_noise(sample));
  const Sample few = thinned(standard, 4 * tuning::gaussian_rows);
  estimate.rounding = find_rounding(few).step;
  const std::vector<double> scales = robust_scales(few);
  undo_rounding(standard, estimate.rounding);
  standard = in_units(std::move(standard), scales);
  const std::vector<Bounds> bounds = in_units(options.bounds, scales);

  const NormalMixture mixture = mixture_start(standard);
  const auto members = share_rows(standard, mixture, tuning::least_blob_share);
  const double rows_per_weight = effective_size(standard) / total_weight(standard);
  estimate.density.dimension = sample.dimension();
  double heaviest = 0.0;
  for (std::size_t k = 0; k < mixture.size(); ++k) {
    if (members[k].empty()) continue;
    const Members all = merged(members[k]);
    const double rows = total_weight(all.cloud) * rows_per_weight;
    auto [point, selection] = choose_on_path(all, mixture[k], bounds, rows);
    const bool plain = bounds.empty() && point.width == 1;
    for (const Members& some : plain ? std::span(&all, 1) : std::span(members[k])) {
      estimate.density.blobs.push_back(blobs_on_path(some, mixture[k], point, bounds, rows));
    }
    if (rows <= heaviest) continue;
    heaviest = rows;
    estimate.selection = std::move(selection);
    estimate.bandwidth.clear();
    for (std::size_t j = 0; j < scales.size(); ++j) {
      estimate.bandwidth.push_back(point.width * std::sqrt(mixture[k].covariance(j, j)));
    }
  }
  to_data_units(estimate, scales);
  estimate.density = within_bounds(std::move(estimate.density), options.bounds);
  if (std::ranges::any_of(sample.groups, lacks_moments)) {
    estimate.notices.push_back(
        {"noise_tails",
         "Past three dimensions the default fit removes noise by its first two moments. This noise "
         "has none, so only its core was removed. The pdf of rule='global' removes all of it."});
  }
  return estimate;
}

}  // namespace lepski
