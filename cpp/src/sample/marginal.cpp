#include "sample/marginal.hpp"

#include <algorithm>
#include <cmath>

#include "base/radix_sort.hpp"
#include "sample/constants.hpp"
#include "sample/statistics.hpp"
#include "sample/weighted_points.hpp"

namespace lepski::inline sample {

Sample marginal_sample(const Sample& sample, std::span<const std::size_t> axes) {
  const std::size_t dimension = sample.dimension();
  std::vector<double> projection(axes.size() * dimension);
  for (std::size_t j = 0; j < axes.size(); ++j) projection[j * dimension + axes[j]] = 1.0;
  Sample marginal;
  for (const auto& [data, noise] : sample.groups) {
    marginal.groups.push_back({projected(data, axes), noise.mapped(projection)});
  }
  return marginal;
}

std::vector<Tally> tallies(const Sample& sample, std::size_t axis, double lower, double upper) {
  const double rows_per_weight = effective_size(sample) / total_weight(sample);
  std::vector<Tally> all;
  for (const auto& [data, noise] : sample.groups) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      const double value = data.point(i)[axis];
      if (value < lower || value > upper) continue;
      all.push_back({value, data.weights[i] * rows_per_weight});
    }
  }
  radix_sort(all, &Tally::value);
  std::size_t kept = 0;
  for (const Tally tally : all) {
    if (kept > 0 && all[kept - 1].value == tally.value) {
      all[kept - 1].rows += tally.rows;
    } else {
      all[kept++] = tally;
    }
  }
  all.resize(kept);
  return all;
}

std::vector<double> heaped_rows(std::span<const Tally> values) {
  constexpr std::size_t side = 3;
  const auto median_from = [&](std::size_t first) {
    const auto [low, high] = std::minmax(values[first].rows, values[first + 1].rows);
    return std::clamp(values[first + 2].rows, low, high);
  };
  std::vector<double> heaped(values.size());
  for (std::size_t i = side; i + side < values.size(); ++i) {
    // The busier side sets the level, so that a step or a change of cell is no heap.
    const double usual = std::max(median_from(i - side), median_from(i + 1));
    const double excess = values[i].rows - usual;
    if (excess > tuning::heaping_score * std::sqrt(std::max(usual - 0.9, 0.1))) heaped[i] = excess;
  }
  return heaped;
}

Range range_of(const Sample& sample, std::size_t axis) {
  Range range{sample.groups.front().data.lower[axis], sample.groups.front().data.upper[axis]};
  for (const auto& [data, noise] : sample.groups) {
    range.lower = std::min(range.lower, data.lower[axis]);
    range.upper = std::max(range.upper, data.upper[axis]);
  }
  return range;
}

double cell_width(const Sample& sample, std::size_t axis) {
  double widest = 0.0;
  for (const auto& [data, noise] : sample.groups) {
    // Exact isolated points have no extents.
    const bool merged = std::ranges::any_of(data.extents, [](double width) { return width > 0; });
    if (merged && !data.cell.empty()) widest = std::max(widest, data.cell[axis]);
  }
  return widest;
}

std::vector<double> histogram(const Sample& sample, std::size_t axis, std::size_t bins) {
  const Range range = range_of(sample, axis);
  const auto last = static_cast<double>(bins - 1);
  const double per_unit = range.width() > 0.0 ? static_cast<double>(bins) / range.width() : 0.0;
  const double rows_per_weight = effective_size(sample) / total_weight(sample);
  std::vector<double> rows(bins);
  for (const auto& [data, noise] : sample.groups) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      // The nudge keeps a rounded value's last digits from picking its bin.
      const double place = (data.point(i)[axis] - range.lower) * per_unit + 1e-7;
      const double held = data.weights[i] * rows_per_weight;
      const double half =
          data.extents.empty() ? 0.0 : 0.5 * per_unit * data.extents[i * data.dimension + axis];
      const auto bin_of = [&](double x) { return static_cast<int>(std::clamp(x, 0.0, last)); };
      // Bare centroids would make a comb.
      double given = 0.0;
      for (int bin = bin_of(place - half); bin < bin_of(place + half); ++bin) {
        const double share = 0.5 + 0.5 * (bin + 1.0 - place) / half;
        rows[bin] += held * (share - given);
        given = share;
      }
      rows[bin_of(place + half)] += held * (1.0 - given);
    }
  }
  return rows;
}

}  // namespace lepski::inline sample
