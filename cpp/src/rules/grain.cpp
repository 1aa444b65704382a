#include "rules/grain.hpp"

#include <algorithm>
#include <functional>
#include <numbers>

#include "spectrum/marginal.hpp"
#include "spectrum/statistics.hpp"
#include "tuning/rules.hpp"
#include "tuning/summary.hpp"

namespace lepski {

// The centroids of full cells lie near the cells' middles, so on one axis they fall into clumps
// that are one cell apart. Widest first.
std::vector<Grain::Gap> Grain::gaps_between_full_cells(const Sample& sample, std::size_t axis,
                                                       double least) {
  const Range range = range_of(sample, axis);
  std::vector<Tally> places;
  for (const auto& [cloud, noise] : sample.groups) {
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      const double place = cloud.point(i)[axis];
      const double rows = cloud.weights[i] * (cloud.weights[i] / cloud.squared_weights[i]);
      if (rows > tuning::full_cell_rows && place >= range.lower && place <= range.upper)
        places.push_back({place, rows});
    }
  }
  std::ranges::sort(places, {}, &Tally::value);
  std::vector<Gap> gaps;
  double lumps = 0.0;
  for (std::size_t i = 1; i < places.size(); ++i) {
    const double width = places[i].value - places[i - 1].value;
    lumps += places[i - 1].rows * places[i - 1].rows;
    if (width > least) gaps.push_back({places[i - 1].value + 0.5 * width, width, lumps});
    if (width > 0.25 * least) lumps = 0.0;
  }
  std::ranges::sort(gaps, std::greater{}, &Gap::width);
  // Cells come in runs of one width. A gap with few like it is a real one, between clusters.
  const std::size_t run = tuning::least_run_of_cells;
  std::size_t first = 0;
  while (first + run <= gaps.size() && gaps[first + run - 1].width < 0.7 * gaps[first].width)
    ++first;
  if (first + run > gaps.size()) return {};
  return {gaps.begin() + static_cast<std::ptrdiff_t>(first), gaps.end()};
}

Coordinates finest_cells(const Sample& sample) {
  Coordinates cells{};
  for (const auto& [cloud, noise] : sample.groups) {
    for (std::size_t j = 0; j < cloud.cell.size(); ++j)
      cells[j] = std::max(cells[j], cloud.cell[j]);
  }
  return cells;
}

Grain::Grain(const Sample& sample, const Target& target) {
  const Coordinates finest = finest_cells(sample);
  const std::size_t rank = target.dimension - 1;
  for (std::size_t j = 0; j < target.dimension; ++j) {
    const double cell = finest[j];
    if (cell == 0.0) continue;
    // The filter must end below the comb's first harmonic, and a gap is narrower than its cell.
    floor_per_cell_ = target.kernel.cutoff(tuning::comb_leak) / (1.5 * std::numbers::pi);
    lowest_[j] = overall_[j] = floor_per_cell_ * cell;
    const double range = range_of(sample, j).width();
    const double even_cell = range / static_cast<double>(tuning::cells_across[0][rank]);
    if (cell <= 1.5 * even_cell && even_cell <= 1.5 * cell) {
      // No cell is much wider than the finest, so ordinary data are spared the sort.
      lowest_[j] = overall_[j] = floor_per_cell_ * std::max(cell, even_cell);
      continue;
    }
    gaps_[j] = gaps_between_full_cells(sample, j, 1.2 * cell);
    // Full cells also have empty ones between them where the density is low.
    const double widest =
        std::max(cell, 4.0 * range / static_cast<double>(tuning::cells_per_peak[0][rank]));
    std::erase_if(gaps_[j], [&](const Gap& gap) { return gap.width > widest; });
    // The comb's energy is to the estimate's variance as the lumps are to n.
    double allowance = tuning::tolerable_lumps[rank] * effective_size(sample);
    for (const Gap& gap : gaps_[j]) {
      allowance -= gap.lumps;
      if (allowance >= 0.0) continue;
      overall_[j] = floor_per_cell_ * gap.width;
      break;
    }
  }
}

std::vector<double> Grain::floors(std::size_t axis, std::span<const double> positions) const {
  std::vector<double> floors(positions.size(), lowest_[axis]);
  for (const auto& [middle, width, lumps] : gaps_[axis]) {
    auto at = std::ranges::lower_bound(positions, middle - 2.0 * width);
    for (; at != positions.end() && *at <= middle + 2.0 * width; ++at) {
      double& floor = floors[at - positions.begin()];
      floor = std::max(floor, floor_per_cell_ * width);
    }
  }
  return floors;
}

}  // namespace lepski
