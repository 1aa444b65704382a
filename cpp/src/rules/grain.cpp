#include "rules/grain.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>

#include "spectrum/marginal.hpp"
#include "spectrum/statistics.hpp"
#include "tuning/rules.hpp"

namespace lepski {
namespace {

/// The filter must end a little below the comb's first harmonic, at 2 pi / cell.
double floor_per_cell(const Target& target) {
  return target.kernel.cutoff(tuning::comb_leak) / (1.7 * std::numbers::pi);
}

/// Calls visit(position, width, rows) for each point that averages rows along `axis`.
template <typename Visit>
void for_each_lump(const Sample& sample, std::size_t axis, Visit visit) {
  for (const auto& [cloud, noise] : sample.groups) {
    for (std::size_t i = 0; i < cloud.extents.size() / cloud.dimension; ++i) {
      const double width = cloud.extents[i * cloud.dimension + axis];
      if (width == 0.0) continue;
      visit(cloud.point(i)[axis], width,
            cloud.weights[i] * (cloud.weights[i] / cloud.squared_weights[i]));
    }
  }
}

}  // namespace

Grain grain_of(const Sample& sample, const Target& target) {
  Grain grain;
  for (std::size_t j = 0; j < target.dimension; ++j) {
    // Pairs of rows that share a cell, by its width. Most points repeat the last one's width.
    std::map<double, double, std::greater<>> pairs;
    auto last = pairs.end();
    const Range range = range_of(sample, j);
    for_each_lump(sample, j, [&](double position, double width, double rows) {
      if (position < range.lower || position > range.upper) return;
      if (last == pairs.end() || last->first != width) last = pairs.try_emplace(width).first;
      last->second += rows * (rows - 1.0);
    });
    // Sheared cells have no extents.
    if (const double cell = cell_width(sample, j); pairs.empty() && cell > 0.0) pairs[cell] = 0.0;
    if (pairs.empty()) continue;
    // The comb's energy is to the estimate's variance as these pairs are to n.
    double allowance = tuning::tolerable_pairs[target.dimension - 1] * effective_size(sample);
    const double factor = floor_per_cell(target);
    grain.lowest[j] = grain.overall[j] = factor * pairs.rbegin()->first;
    for (const auto& [width, count] : pairs) {
      allowance -= count;
      if (allowance >= 0.0) continue;
      grain.overall[j] = factor * width;
      break;
    }
  }
  return grain;
}

std::vector<double> local_floors(const Sample& sample, const Target& target, std::size_t axis,
                                 std::span<const double> positions) {
  std::vector<double> floors(positions.size());
  const double factor = floor_per_cell(target);
  const double step = positions[1] - positions[0];
  const auto place = [&](double x) {
    const double index = std::ceil((x - positions[0]) / step);
    return static_cast<std::size_t>(std::clamp(index, 0.0, static_cast<double>(floors.size())));
  };
  for_each_lump(sample, axis, [&](double position, double width, double /*rows*/) {
    // A kernel at the floor reaches this far.
    const double reach = 3.0 * width;
    for (std::size_t k = place(position - reach), end = place(position + reach); k < end; ++k) {
      floors[k] = std::max(floors[k], factor * width);
    }
  });
  return floors;
}

}  // namespace lepski
