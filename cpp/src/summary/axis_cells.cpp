#include "summary/axis_cells.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"

namespace lepski::inline summary {
namespace {

/// Past this many stretches a search for each value beats a vector pass for each stretch.
constexpr std::size_t most_swept_lines = 96;

LEPSKI_INLINE double along(const AxisCells::Line& line, double value, double before) {
  const double past = value - line.start;
  return past >= 0.0 ? line.first + past * line.scale : before;
}

LEPSKI_CLONES void sweep(std::span<const AxisCells::Line> lines, const double* values,
                         double* positions, std::size_t count) {
  const AxisCells::Line lowest = lines.front();
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    positions[i] = lowest.first + (values[i] - lowest.start) * lowest.scale;
  }
  // Several lines a pass save loads and stores. The last one may be applied again.
  for (std::size_t first = 1; first < lines.size(); first += 4) {
    const auto line = [&](std::size_t k) LEPSKI_INLINE_LAMBDA {
      return lines[std::min(first + k, lines.size() - 1)];
    };
    const AxisCells::Line a = line(0), b = line(1), c = line(2), d = line(3);
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      const double x = values[i];
      positions[i] = along(d, x, along(c, x, along(b, x, along(a, x, positions[i]))));
    }
  }
}

void search(std::span<const AxisCells::Line> lines, const double* values, double* positions,
            std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    // Free of branches, unlike std::upper_bound, so that the searches overlap.
    std::size_t found = 0;
    for (std::size_t left = lines.size(); left > 1; left -= left / 2) {
      found += values[i] >= lines[found + left / 2].start ? left / 2 : 0;
    }
    positions[i] = lines[found].first + (values[i] - lines[found].start) * lines[found].scale;
  }
}

}  // namespace

AxisCells::AxisCells(const AxisLayout& layout) {
  for (std::size_t i = 0; i < layout.stretches.size(); ++i) {
    const auto [start, cell, isolated] = layout.stretches[i];
    const double end = i + 1 < layout.stretches.size() ? layout.stretches[i + 1].start : layout.end;
    if (end <= start) continue;
    if (isolated) {
      lines_.push_back({start, 0.0, -1.0});
      continue;
    }
    const double scale = cell > 0.0 ? 1.0 / cell : 0.0;
    lines_.push_back({start, scale, static_cast<double>(size())});
    // The allowance keeps rounding from carrying a value into the next stretch's first cell.
    const double last = (std::nextafter(end, start) - start) * scale + 1e-6;
    for (std::size_t k = 0; static_cast<double>(k) <= last; ++k) {
      starts_.push_back(start + static_cast<double>(k) * cell);
      widths_.push_back(cell);
      ends_.push_back(std::min(starts_.back() + cell, end));
    }
  }
}

void AxisCells::locate(const double* values, double* positions, std::size_t count) const {
  (lines_.size() <= most_swept_lines ? sweep : search)(lines_, values, positions, count);
}

}  // namespace lepski::inline summary
