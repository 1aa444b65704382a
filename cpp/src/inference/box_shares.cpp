#include "inference/box_shares.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "base/bounds.hpp"
#include "base/threads.hpp"
#include "field/box.hpp"
#include "field/patch_values.hpp"
#include "grid/frequencies.hpp"
#include "inference/merged_rows.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline inference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Nodes cleared at each end, so that the kernel's integral is exactly flat there.
constexpr std::size_t rim = 4;

/// A side of a box as a signed sum of half-lines that end at `position`.
struct End {
  double position, sign;
};

/// `images` adds the copies that noise can reach across the periodic cut.
std::vector<End> ends_of(const Bounds& side, const Bounds& bounds, bool images) {
  std::vector<End> ends;
  for (const Bounds& part : unwrapped(side, bounds)) {
    if (part.lower >= part.upper) continue;
    const Bounds arc = intersection(part, bounds);
    if (!bounds.periodic || !images) {
      // No mass lies past a bound, so what the kernel puts there belongs inside.
      const auto add = [&](double x, double sign) {
        if (x > -infinity && !(images && x <= bounds.lower))
          ends.push_back({x >= bounds.upper ? infinity : x, sign});
      };
      add(part.upper, 1.0);
      add(part.lower, -1.0);
    } else if (arc.lower < arc.upper) {
      for (const double turns : {-1.0, 0.0, 1.0}) {
        ends.push_back({arc.upper + turns * (bounds.upper - bounds.lower), 1.0});
        ends.push_back({arc.lower + turns * (bounds.upper - bounds.lower), -1.0});
      }
    }
  }
  return ends;
}

/// The integral of one group's deconvolution kernel from minus infinity, along every axis.
Patch integrated_kernel(const Undersmoothing& linear, const Noise& noise) {
  const Observed& observed = linear.observed;
  const Lattice& lattice = observed.lattice;
  Spectrum spectrum = noise.transform(data_frequencies(lattice), lattice.dimension);
  for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] /= transfer_power(observed, i);
  // Running sums of cubic coefficients integrate a quadratic spline, hence the one sinc. The signs
  // move the kernel to the lattice's centre.
  AxisFactors factors = linear.filter();
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const std::vector<double> frequencies = axis_frequencies(lattice, j);
    for (std::size_t k = 1; k < frequencies.size(); ++k) {
      factors[j][k] *= (k % 2 == 0 ? 2.0 : -2.0) * std::sin(0.5 * frequencies[k]) / frequencies[k];
    }
  }
  multiply_separable(spectrum, half_shape(lattice), factors);
  Patch patch = patch_from_spectrum(lattice, std::move(spectrum));
  std::vector<double>& sums = patch.coefficients;
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    const AxisView view(lattice.shape, j);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const std::size_t k = i / view.inner % view.length;
      if (k < rim || k >= view.length - rim) sums[i] = 0.0;
      if (k > 0) sums[i] += sums[i - view.inner];
    }
    patch.lattice.origin[j] += 0.5 * lattice.steps[j][j];
  }
  const double total = sums.back();
  for (double& sum : sums) sum /= total;
  return patch;
}

/// Adds to `counts` what each row counts for in the orthant below `corner`, times `sign`.
void add_orthant(const WeightedPoints& data, const Patch& kernel, const Coordinates& corner,
                 double sign, std::span<double> counts) {
  const Lattice& lattice = kernel.lattice;
  std::vector<double> offsets(data.points.size());
  for (std::size_t j = 0; j < data.dimension; ++j) {
    const double first = lattice.origin[j] + 1.5 * lattice.steps[j][j];
    const double last = first + static_cast<double>(lattice.shape[j] - rim) * lattice.steps[j][j];
    for (std::size_t k = j; k < offsets.size(); k += data.dimension)
      offsets[k] = std::clamp(corner[j] - data.points[k], first, last);
  }
  std::vector<double> found(counts.size());
  add_patch_values(kernel, offsets, found);
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += sign * found[i];
}

void add_corners(const WeightedPoints& data, const Patch& kernel,
                 std::span<const std::vector<End>> ends, std::size_t axis, Coordinates corner,
                 double sign, std::span<double> counts) {
  if (axis == ends.size()) return add_orthant(data, kernel, corner, sign, counts);
  for (const End& end : ends[axis]) {
    corner[axis] = end.position;
    add_corners(data, kernel, ends, axis + 1, corner, sign * end.sign, counts);
  }
}

/// What each row counts for in the box.
std::vector<double> counts_in(const WeightedPoints& data, const std::optional<Patch>& kernel,
                              const Sides& box, std::span<const Bounds> bounds,
                              const Estimate& estimate, Rounded rounded) {
  std::vector<std::vector<End>> ends;
  ends.reserve(box.size());
  for (std::size_t j = 0; j < box.size(); ++j)
    ends.push_back(ends_of(box[j], bounds.empty() ? Bounds{} : bounds[j], kernel.has_value()));
  std::vector<double> counts(data.size(), kernel ? 0.0 : 1.0);
  if (kernel) add_corners(data, *kernel, ends, 0, {}, 1.0, counts);
  for (std::size_t j = 0; j < box.size() && !kernel; ++j) {
    const double step = rounded == Rounded::spread ? estimate.rounding[j] : 0.0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      double inside = 0.0;
      for (const End& end : ends[j]) {
        inside += end.sign *
                  (step > 0.0 ? std::clamp(0.5 + (end.position - data.point(i)[j]) / step, 0.0, 1.0)
                              : share_below(data, i, j, end.position, estimate));
      }
      counts[i] *= inside;
    }
  }
  return counts;
}

/// Sums over the rows of w c, w^2 c and w^2 c^2, for counts c.
struct Tally {
  double weighted = 0.0, cross = 0.0, squared = 0.0;
};

}  // namespace

Intervals share_intervals(const Sample& sample, std::span<const Bounds> bounds,
                          const Estimate& estimate, const Undersmoothing* linear,
                          std::span<const Sides> boxes, double deviations, Rounded rounded) {
  std::vector<Tally> tallies(boxes.size());
  for (const Group& group : (linear != nullptr ? linear->sample : sample).groups) {
    const WeightedPoints& data = group.data;
    std::optional<Patch> kernel;
    if (linear != nullptr) kernel = integrated_kernel(*linear, group.noise);
    parallel_for(boxes.size(), 1 + 50'000 / data.size(),
                 [&](std::size_t begin, std::size_t end, int) {
                   for (std::size_t box = begin; box < end; ++box) {
                     const std::vector<double> counts =
                         counts_in(data, kernel, boxes[box], bounds, estimate, rounded);
                     Tally tally = tallies[box];
                     for (std::size_t i = 0; i < counts.size(); ++i) {
                       tally.weighted += data.weights[i] * counts[i];
                       tally.cross += data.squared_weights[i] * counts[i];
                       tally.squared += data.squared_weights[i] * counts[i] * counts[i];
                     }
                     tallies[box] = tally;
                   }
                 });
  }
  const double weight = total_weight(sample);
  const double size = effective_size(sample);
  const double pull = deviations * deviations / size;
  const double inflation = linear != nullptr ? linear->probability_inflation : 1.0;
  Intervals intervals;
  for (const Tally& tally : tallies) {
    const double share = tally.weighted / weight;
    const double variance =
        (tally.squared - 2.0 * share * tally.cross) / (weight * weight) + share * share / size;
    const double half =
        std::sqrt(deviations * deviations * inflation * std::max(variance, 0.0) + pull * pull / 4);
    const double centre = share + pull / 2;
    // An estimate outside [0, 1] must not leave an interval of no width.
    const double possible = std::clamp(share, 0.0, 1.0) + pull / 2;
    intervals.lower.push_back(std::max((std::min(centre, possible) - half) / (1.0 + pull), 0.0));
    intervals.upper.push_back(std::min((std::max(centre, possible) + half) / (1.0 + pull), 1.0));
  }
  return intervals;
}

}  // namespace lepski::inline inference
