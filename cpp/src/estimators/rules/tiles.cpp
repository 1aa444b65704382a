#include "estimators/rules/tiles.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>

#include "base/threads.hpp"
#include "estimators/rules/constants.hpp"
#include "grid/constants.hpp"
#include "sample/subsets.hpp"

namespace lepski::inline rules {
namespace {

struct Point {
  Coordinates position{};
  Pick pick;
};

struct Leaf {
  std::span<Point> points;
  LatticeLayout layout;
  bool resolved = true;  ///< Whether doubles can tell its nodes apart.

  [[nodiscard]] double points_per_cell() const {
    return static_cast<double>(points.size()) / layout.cells;
  }
};

std::vector<Point> points_of(const Sample& sample) {
  std::vector<Point> points;
  for (const Pick& pick : every_point(sample)) {
    Point& point = points.emplace_back(Point{.pick = pick});
    std::ranges::copy(sample.groups[pick.group].data.point(pick.index), point.position.begin());
  }
  return points;
}

Box box_of(std::span<const Point> points) {
  Box box{points.front().position, points.front().position};
  for (const Point& point : points) {
    for (std::size_t j = 0; j < max_lattice_dimension; ++j) {
      box.lower[j] = std::min(box.lower[j], point.position[j]);
      box.upper[j] = std::max(box.upper[j], point.position[j]);
    }
  }
  return box;
}

/// Halves boxes until each is dense, or no wider than its margins.
std::vector<Leaf> leaves_of(std::span<Point> all, const Target& target, const Coordinates& cell,
                            const Coordinates& margins) {
  std::vector<Leaf> leaves;
  std::vector<std::span<Point>> waiting{all};
  while (!waiting.empty()) {
    check_interrupt();
    const std::span<Point> points = waiting.back();
    waiting.pop_back();
    const Box box = box_of(points);
    Leaf leaf{points, lay_out(target, box.widened(margins), cell)};
    std::size_t axis = 0;
    double longest = 0.0;
    for (std::size_t j = 0; j < target.dimension; ++j) {
      const double distance = std::max(-box.lower[j], box.upper[j]);
      leaf.resolved = leaf.resolved && cell[j] >= tuning::least_relative_cell * distance;
      const double length = (box.upper[j] - box.lower[j]) / margins[j];
      if (target.bounds[j].periodic || length <= longest) continue;
      longest = length;
      axis = j;
    }
    const bool dense = leaf.points_per_cell() * tuning::cells_per_point >= 1.0 &&
                       leaf.layout.cells <= grid::tuning::most_nodes;
    if (dense || longest <= 2.0) {
      leaves.push_back(leaf);
      continue;
    }
    const double middle = 0.5 * box.lower[axis] + 0.5 * box.upper[axis];
    const auto above = std::ranges::partition(points, [&](const Point& point) {
      return point.position[axis] < middle || point.position[axis] == box.lower[axis];
    });
    waiting.push_back(points.first(points.size() - above.size()));
    waiting.push_back(points.last(above.size()));
  }
  return leaves;
}

}  // namespace

bool fits_one_patch(const Sample& sample, double cells) {
  double points = 0.0;
  for (const Group& group : sample.groups) points += static_cast<double>(group.data.size());
  const double cheap = tuning::cheap_cells[sample.dimension() - 1];
  return cells <=
         std::clamp(tuning::cells_per_point * points, cheap, 0.25 * grid::tuning::most_nodes);
}

Tiling tile(const Sample& sample, const Target& target, const Coordinates& cell,
            const Coordinates& margins) {
  std::vector<Point> points = points_of(sample);
  std::vector<Leaf> leaves = leaves_of(points, target, cell, margins);
  std::ranges::stable_sort(leaves, std::greater{}, &Leaf::points_per_cell);

  Tiling tiling;
  std::vector<Pick> isolated;
  double cells = 0.0;
  for (const Leaf& leaf : leaves) {
    // Each group of noise costs a transform on every patch.
    const double work = (cells + leaf.layout.cells) * static_cast<double>(sample.groups.size());
    const bool spare = tiling.tiles.size() < tuning::free_patches &&
                       (tiling.tiles.empty() || work <= tuning::most_nodes_in_all);
    const bool repays = spare || leaf.points_per_cell() * tuning::cells_per_point >= 1.0;
    const bool fits = leaf.resolved && leaf.layout.cells <= grid::tuning::most_nodes &&
                      cells + leaf.layout.cells <= tuning::most_nodes_in_all;
    std::vector<Pick> picks;
    for (const Point& point : leaf.points)
      (repays && fits ? picks : isolated).push_back(point.pick);
    if (picks.empty()) continue;
    cells += leaf.layout.cells;
    tiling.tiles.push_back({subset(sample, picks), leaf.layout});
  }
  tiling.isolated = subset(sample, isolated);
  return tiling;
}

}  // namespace lepski::inline rules
