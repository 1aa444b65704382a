#include "grid/target.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/messages.hpp"
#include "grid/constants.hpp"
#include "grid/observed.hpp"
#include "noise/inverse.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline grid {
namespace {

constexpr double passed_share = 0.01;

/// 1 / |D| at frequencies along one axis, with the groups pooled and the ridge of `observe`.
std::vector<double> inverse_sizes(const Sample& sample, std::size_t axis,
                                  std::span<const double> along) {
  const std::size_t dimension = sample.dimension();
  std::vector<double> frequencies(along.size() * dimension);
  for (std::size_t k = 0; k < along.size(); ++k) frequencies[k * dimension + axis] = along[k];
  std::vector<double> sizes(along.size());
  double total = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    const double weight = sample.groups.size() == 1 ? 1.0 : total_weight(data);
    const auto transform = noise.transform(frequencies, dimension);
    for (std::size_t k = 0; k < sizes.size(); ++k) sizes[k] += weight * std::norm(transform[k]);
    total += weight;
  }
  const double ridge = pooled_ridge(sample);
  for (double& size : sizes) size = std::sqrt(ridge_gain(size / total, ridge));
  return sizes;
}

}  // namespace

Target::Target(std::size_t axes, Kernel smoothing, std::span<const Bounds> limits,
               std::span<const int> derivative)
    : dimension(axes),
      kernel(std::move(smoothing)),
      half_frequency(kernel.half_frequency()),
      last_frequency(kernel.cutoff()),
      pass_frequency(kernel.cutoff(passed_share)),
      reach(kernel.reach(tuning::reach_tolerance[axes - 1])) {
  std::ranges::copy(limits, bounds.begin());
  std::ranges::copy(derivative, order.begin());
}

std::vector<Bounds> Target::field_bounds() const {
  const auto limited = [](const Bounds& b) { return !std::isinf(b.lower) || !std::isinf(b.upper); };
  if (std::ranges::none_of(bounds, limited)) return {};
  return {bounds.begin(), bounds.begin() + static_cast<std::ptrdiff_t>(dimension)};
}

Passband passband(const Sample& sample, const Target& target, std::size_t axis, double bandwidth) {
  const bool noisy = has_noise(sample);
  if (!noisy && target.order[axis] == 0) return {.end = target.pass_frequency / bandwidth};

  // A transform that falls as a power has no end, and is cut where little of it is left.
  const double farthest = 64.0 * target.half_frequency;
  const double last = 0.999 * std::min(target.last_frequency, farthest);
  constexpr double ratio = 1.05;
  std::vector<double> frequencies{last / bandwidth};
  while (frequencies.back() * bandwidth > 0.2 * target.half_frequency) {
    frequencies.push_back(frequencies.back() / ratio);
  }
  std::vector<double> sizes = target.kernel.filter(frequencies, bandwidth);
  const std::vector<double> inverse =
      noisy ? inverse_sizes(sample, axis, frequencies) : std::vector<double>(sizes.size(), 1.0);
  Passband passed;
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    sizes[k] = std::abs(sizes[k]) * inverse[k];
    passed.amplification = std::max(passed.amplification, sizes[k]);
    for (int i = 0; i < target.order[axis]; ++i) sizes[k] *= frequencies[k] * bandwidth;
  }
  const double least = passed_share * std::ranges::max(sizes);
  const auto first = std::ranges::find_if(sizes, [&](double size) { return size >= least; });
  passed.end = ratio * frequencies[first - sizes.begin()];
  passed.decays = first != sizes.begin() || target.last_frequency > farthest ||
                  target.kernel.base == KernelBase::flat_top;
  return passed;
}

bool swamped_by_noise(const Sample& sample, const Target& target, std::size_t axis,
                      double bandwidth) {
  if (!has_noise(sample)) return false;
  const Passband passed = passband(sample, target, axis, bandwidth);
  return !passed.decays ||
         swamps(passed.amplification * passed.amplification, effective_size(sample));
}

Coordinates cells_for(const Sample& sample, const Target& target, std::span<const double> bandwidth,
                      double oversampling) {
  Coordinates cells{};
  for (std::size_t axis = 0; axis < target.dimension; ++axis) {
    const Passband passed = passband(sample, target, axis, bandwidth[axis]);
    if (!passed.decays || passed.amplification > 1e20) {
      refuse("bandwidth ", bandwidth[axis], " on axis ", axis,
             " is too small for the noise, whose transform falls faster than that of the kernel ",
             target.kernel.name(), ". Use a larger bandwidth, or let it be selected");
    }
    cells[axis] = std::numbers::pi / (oversampling * passed.end);
  }
  return cells;
}

Coordinates margins_for(const Sample& sample, const Target& target,
                        std::span<const double> bandwidth) {
  const std::vector<double> noise = noise_width(sample);
  Coordinates margins{};
  for (std::size_t axis = 0; axis < target.dimension; ++axis) {
    // Noise far wider than the kernel belongs to rows that count for little.
    const double width = std::min(noise[axis], 16.0 * bandwidth[axis] / target.half_frequency);
    margins[axis] = target.reach * bandwidth[axis] + (target.dimension == 1 ? 6.0 : 2.0) * width;
  }
  return margins;
}

}  // namespace lepski::inline grid
