#include "summary/hidden_peaks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "summary/constants.hpp"

namespace lepski::inline summary {
namespace {

using Place = std::array<std::int64_t, max_lattice_dimension>;

/// A narrow peak may straddle two cells, so the next cell is no witness against it.
constexpr std::int64_t reach = 2;

/// The offsets that surround a cell. A ridge through the cell has to cross them, and a peak not.
std::vector<Place> ring(std::size_t dimension) {
  std::vector<Place> offsets(1);
  for (std::size_t j = 0; j < dimension; ++j) {
    for (Place offset : std::vector(offsets)) {
      for (offset[j] = -reach; offset[j] <= reach; ++offset[j]) {
        if (offset[j] != 0) offsets.push_back(offset);
      }
    }
  }
  std::erase_if(offsets, [](const Place& offset) {
    return std::ranges::none_of(offset, [](std::int64_t step) { return std::abs(step) == reach; });
  });
  return offsets;
}

Place place_of(std::uint64_t key, std::span<const AxisCells> axes) {
  Place place{};
  std::uint64_t rest = key - 1;
  for (std::size_t j = axes.size(); j-- > 0; rest /= axes[j].size()) {
    place[j] = static_cast<std::int64_t>(rest % axes[j].size());
  }
  return place;
}

bool at_edge(const Place& place, std::span<const AxisCells> axes) {
  for (std::size_t j = 0; j < axes.size(); ++j) {
    if (place[j] < reach || place[j] + reach >= std::ssize(axes[j])) return true;
  }
  return false;
}

/// The weight that the cell at `place` would hold, were it as dense as the one `offset` from it.
double weight_beside(std::span<const CellSums::Cell> cells, std::span<const AxisCells> axes,
                     const Place& place, const Place& offset) {
  std::uint64_t key = 0;
  double volume_ratio = 1.0;
  for (std::size_t j = 0; j < axes.size(); ++j) {
    const auto there = static_cast<std::size_t>(place[j] + offset[j]);
    if (there >= axes[j].size() || (offset[j] != 0 && axes[j].width(there) == 0.0)) return 0.0;
    key = key * axes[j].size() + there;
    if (offset[j] != 0) volume_ratio *= axes[j].width(place[j]) / axes[j].width(there);
  }
  const auto found = std::ranges::lower_bound(cells, key + 1, {}, &CellSums::Cell::key);
  return found != cells.end() && found->key == key + 1 ? volume_ratio * found->sums[0] : 0.0;
}

}  // namespace

Peaks hidden_peaks(std::span<const CellSums::Cell> cells, std::span<const double> squared_weights,
                   std::span<const AxisCells> axes) {
  const std::vector<Place> offsets = ring(axes.size());
  // In a comb of peaks the ring may fall on the next teeth, and only the cells between show them.
  const auto next_cells = axes.size() == 1 ? std::vector<Place>{{-1}, {1}} : std::vector<Place>();
  const double contrast = tuning::hidden_peak_contrast[axes.size() - 1];
  Peaks peaks;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double weight = cells[i].sums[0];
    const double chance = tuning::hidden_peak_score * std::sqrt(2.0 * squared_weights[i]);
    const double lower = std::min(weight / contrast, weight - chance);
    if (lower <= 0.0) continue;
    // Nearly every cell is cleared by those that are at hand, with no search.
    const auto clears = [&](std::size_t back) {
      return i >= back && cells[i - back].key + back == cells[i].key &&
             cells[i - back].sums[0] > lower;
    };
    if (clears(reach) && (next_cells.empty() || clears(1))) continue;
    const Place place = place_of(cells[i].key, axes);
    // A slope that rises to the end of the range is no peak, so there a cell must stand alone.
    const double allowed = at_edge(place, axes) ? 0.0 : lower;
    const auto rivals = [&](const Place& offset) {
      return weight_beside(cells, axes, place, offset) > allowed;
    };
    if (std::ranges::any_of(offsets, rivals) &&
        (next_cells.empty() || std::ranges::any_of(next_cells, rivals)))
      continue;
    for (std::size_t j = 0; j < axes.size(); ++j) {
      const double start = axes[j].start(place[j]);
      const double width = axes[j].width(place[j]);
      if (width > 0.0) peaks[j].push_back({start, start + width});
    }
  }
  return peaks;
}

void drop_blurred(std::vector<Interval>& peaks, const WeightedPoints& data, std::size_t axis) {
  if (peaks.empty() || data.extents.empty()) return;
  std::ranges::sort(peaks, {}, &Interval::lower);
  const auto repeats = std::ranges::unique(peaks, {}, &Interval::lower);
  peaks.erase(repeats.begin(), repeats.end());
  // The weight of the sharp points in each, less what the blurred ones ask for.
  std::vector<double> balance(peaks.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    const double x = data.point(i)[axis];
    const double extent = data.extents[i * data.dimension + axis];
    auto peak = std::ranges::upper_bound(peaks, x - 0.5 * extent, {}, &Interval::upper);
    for (; peak != peaks.end() && peak->lower <= x + 0.5 * extent; ++peak) {
      const bool sharp = extent < 0.99 * (peak->upper - peak->lower);
      balance[peak - peaks.begin()] += data.weights[i] * (sharp ? 1.0 : -tuning::least_sharp_ratio);
    }
  }
  std::vector<Interval> kept;
  for (std::size_t k = 0; k < peaks.size(); ++k) {
    if (balance[k] > 0.0) kept.push_back(peaks[k]);
  }
  peaks = std::move(kept);
}

}  // namespace lepski::inline summary
