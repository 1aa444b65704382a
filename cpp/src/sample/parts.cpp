#include "sample/parts.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>
#include <optional>
#include <utility>

#include "base/threads.hpp"
#include "sample/constants.hpp"
#include "sample/marginal.hpp"
#include "sample/statistics.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline sample {
namespace {

/// The densest stretch of one axis.
struct Core {
  std::size_t axis = 0;
  double centre = 0.0;
  double width = 0.0;  ///< 1 / (peak marginal density).
};

double peak_rows(const Sample& sample, double size) {
  return std::max(tuning::least_peak_rows,
                  tuning::peak_rows_per_root[sample.dimension() - 1] * std::sqrt(size));
}

/// A histogram clears ordinary data without a sort.
bool plainly_narrow(const Sample& sample, std::size_t axis, double size, double limit) {
  const double enough = std::min(peak_rows(sample, size), 0.5 * size);
  // Two bins hold enough rows at the limit's density, unless the summary's cells are wider.
  const double cells = range_of(sample, axis).width() / (cell_width(sample, axis) + 1e-300);
  const auto bins = static_cast<std::size_t>(
      std::clamp(std::min(2.0 * limit * size / enough, cells), 128.0, 65536.0));
  const std::vector<double> rows = histogram(sample, axis, bins);
  double held = 0.0;
  for (std::size_t first = 0, last = 0; last < bins; ++last) {
    held += rows[last];
    while (held - rows[first] >= enough) held -= rows[first++];
    const auto spanned = static_cast<double>(last - first + 1);
    if (held >= enough && held * static_cast<double>(bins) > limit * size * spanned) return false;
  }
  return true;
}

Core find_core(const Sample& sample, std::size_t axis, double size) {
  std::vector<Tally> values = tallies(sample, axis);
  double total = 0.0;
  const double cell = cell_width(sample, axis);
  // A cell's centroid holds many rows without being a tie, but so do its neighbours.
  double before = 0.0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double beside = std::min(std::exchange(before, values[i].rows),
                                   i + 1 < values.size() ? values[i + 1].rows : 0.0);
    values[i].rows =
        std::min(values[i].rows, std::max(tuning::most_tied_share * peak_rows(sample, size),
                                          cell > 0.0 ? 2.0 * beside : 0.0));
    total += values[i].rows;
  }
  // The margin keeps rounding from deciding how many whole rows are enough.
  const double enough = std::min(peak_rows(sample, size), 0.5 * total) * (1.0 - 1e-9);
  Core core{.axis = axis, .width = range_of(sample, axis).width()};
  double held = 0.0;
  for (std::size_t first = 0, last = 0; last < values.size(); ++last) {
    held += values[last].rows;
    // In several dimensions many centroids share one cell of an axis, and all of them must count.
    while (first + 1 < last && held - values[first].rows >= enough &&
           values[last].value - values[first + 1].value >= cell) {
      held -= values[first++].rows;
    }
    const double span = values[last].value - values[first].value;
    const double width = (span + cell) * total / held;
    if (held < enough || first == last || width >= core.width * (1 - 1e-9)) continue;
    core.width = width;
    core.centre = values[first].value + 0.5 * span;
  }
  return core;
}

/// The widest noise that can carry a row to within `reach` of the core. Error bars often grow with
/// the values, and those of far rows must not blunt the core.
double noise_near(const Sample& sample, const Core& core, double reach) {
  double widest = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    if (noise.none()) continue;
    const double width = noise.width(data.dimension)[core.axis];
    const double gap =
        std::max(data.lower[core.axis] - core.centre, core.centre - data.upper[core.axis]);
    if (gap < reach + 3.0 * width) widest = std::max(widest, width);
  }
  return widest;
}

/// The core of the axis that most exceeds what one lattice resolves, if any does.
std::optional<Core> worst_core(const Sample& sample, std::span<const Bounds> bounds,
                               std::span<const double> resolution) {
  const double size = effective_size(sample);
  if (size < tuning::least_rows_to_split) return std::nullopt;
  const double limit = tuning::widest_part[sample.dimension() - 1];

  std::optional<Core> worst;
  double worst_ratio = limit;
  for (std::size_t axis = 0; axis < sample.dimension(); ++axis) {
    if (!bounds.empty() && bounds[axis].periodic) continue;
    if (plainly_narrow(sample, axis, size, limit)) continue;
    Core core = find_core(sample, axis, size);
    core.width = std::max({core.width, resolution.empty() ? 0.0 : 2.0 * resolution[axis],
                           6.0 * cell_width(sample, axis)});
    // A taper commutes with deconvolution only if it is much wider than the noise.
    core.width =
        std::max(core.width,
                 16.0 * noise_near(sample, core, tuning::part_reach * limit * core.width) / limit);
    const double range = range_of(sample, axis).width();
    if (range <= worst_ratio * core.width) continue;
    worst_ratio = range / core.width;
    worst = core;
  }
  return worst;
}

}  // namespace

// The combination of two frequencies cancels the variance, and so leaves only what a power-law tail
// adds.
bool noise_throws(const Sample& sample, std::vector<double> frequency, double share) {
  for (const double entry : std::vector(frequency)) frequency.push_back(2.0 * entry);
  double thrown = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    const auto transform = noise.transform(frequency, sample.dimension());
    thrown += total_weight(data) * (1.0 - (4.0 * transform[0].real() - transform[1].real()) / 3);
  }
  const double size = effective_size(sample);
  thrown *= size / total_weight(sample);
  return thrown > 0.5 && share * size < 1.5 * thrown + 4.0 * std::sqrt(thrown);
}

double raised_cosine(double progress) {
  if (progress <= 0.0 || progress >= 1.0) return progress <= 0.0 ? 1.0 : 0.0;
  return 0.5 + 0.5 * std::cos(std::numbers::pi * progress);
}

std::pair<Sample, Sample> tapered(const Sample& sample,
                                  const std::function<double(std::span<const double>)>& progress) {
  const auto first = [&](std::span<const double> point) { return raised_cosine(progress(point)); };
  return {reweighted(sample, first),
          reweighted(sample, [&](auto point) { return 1.0 - first(point); })};
}

std::vector<Sample> split_into_parts(Sample sample, std::span<const Bounds> bounds,
                                     std::span<const double> resolution) {
  const double limit = tuning::widest_part[sample.dimension() - 1];
  std::vector<Sample> parts;
  std::deque<Sample> waiting;
  waiting.push_back(std::move(sample));
  while (!waiting.empty()) {
    check_interrupt();
    Sample next = std::move(waiting.front());
    waiting.pop_front();
    const bool room = parts.size() + waiting.size() + 1 < tuning::most_parts;
    const std::optional<Core> core = room ? worst_core(next, bounds, resolution) : std::nullopt;
    if (!core) {
      parts.push_back(std::move(next));
      continue;
    }
    const double reach = tuning::part_reach * limit * core->width;
    const auto taper = [&](std::span<const double> point) {
      return 2.0 * std::abs(point[core->axis] - core->centre) / reach - 1.0;
    };
    auto [inner, outer] = tapered(next, taper);
    if (inner.groups.empty() || outer.groups.empty()) {
      parts.push_back(std::move(next));
      continue;
    }
    std::vector<double> frequency(next.dimension());
    frequency[core->axis] = 1.0 / (0.75 * reach);
    if (noise_throws(next, std::move(frequency), total_weight(outer) / total_weight(next))) {
      // The tail is the noise's. A lattice over the core folds it in, as it does the noise's law.
      for (auto& [data, noise] : next.groups) {
        data.columns.clear();
        data.lower[core->axis] = core->centre - reach;
        data.upper[core->axis] = core->centre + reach;
      }
      waiting.push_back(std::move(next));
      continue;
    }
    waiting.push_back(std::move(inner));
    waiting.push_back(std::move(outer));
  }
  return parts;
}

}  // namespace lepski::inline sample
