#include "estimators/automatic/start/normal_scores.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "estimators/automatic/start/margins.hpp"
#include "field/normal_axis.hpp"

namespace lepski::inline automatic {
namespace {

bool bounded(const Support& support) { return support.boundary_below || support.boundary_above; }

double score_of(double probability) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double least = 1e-8;
  return normal_quantile(std::clamp(probability, least, 1.0 - least), -infinity, infinity);
}

/// Sets the nodes of one axis, and returns the scores of the edges of its cells.
std::vector<double> score_nodes(const std::vector<double>& masses, const Support& support,
                                std::size_t axis, NodeGrid& nodes) {
  std::vector<double> edges;
  double below = 0.0;
  for (std::size_t k = 0; k < masses.size(); below += masses[k++]) {
    const double score = score_of(below + 0.5 * masses[k]);
    nodes.places[axis][k] = score;
    nodes.widths[axis][k] =
        masses[k] * std::sqrt(2.0 * std::numbers::pi) * std::exp(0.5 * score * score);
    edges.push_back(score_of(below));
  }
  edges.push_back(score_of(1.0));
  // A boundary's own score is infinite. This one gives the rows of its cell about the right mean.
  edges[support.begin] = score_of(0.1 * masses[support.begin]);
  edges[support.end] = score_of(1.0 - 0.1 * masses[support.end - 1]);
  return edges;
}

}  // namespace

bool has_clean_boundary(const BinnedGrid& grid) {
  return !grid.noisy() && std::ranges::any_of(grid.support, bounded);
}

Unbounded without_boundaries(const Sample& part, const BinnedGrid& grid,
                             const tuning::Refinement& constants) {
  Unbounded result{.rows = part, .frame = grid.frame, .nodes = NodeGrid(grid)};
  Frame& frame = result.frame;
  for (std::size_t j = 0; j < frame.dimension; ++j) {
    const Support& support = grid.support[j];
    if (!bounded(support)) continue;
    const std::vector<double> edges =
        score_nodes(Margin(part, grid, j).fitted(constants).masses, support, j, result.nodes);
    const auto first = static_cast<double>(support.begin);
    const double last = static_cast<double>(support.end) - 1e-9;
    for (auto& [data, noise] : result.rows.groups) {
      data.columns.clear();
      for (std::size_t i = j; i < data.points.size(); i += data.dimension) {
        const double place =
            std::clamp((data.points[i] - grid.lattice.origin[j]) / grid.cell[j] + 0.5, first, last);
        const auto cell = static_cast<std::size_t>(place);
        const double rise = edges[cell + 1] - edges[cell];
        data.points[i] =
            frame.centre[j] +
            frame.deviation[j] * (edges[cell] + rise * (place - static_cast<double>(cell)));
        if (!data.extents.empty()) data.extents[i] *= frame.deviation[j] * rise / grid.cell[j];
      }
    }
    frame.limits[j] = {};
    frame.lower[j] = frame.deviation[j] * std::max(edges[support.begin] - 0.5, -4.5);
    frame.upper[j] = frame.deviation[j] * std::min(edges[support.end] + 0.5, 4.5);
    // Near a boundary the map stretches a rounding step to about twice its length.
    frame.resolution[j] *= 2.0;
  }
  return result;
}

}  // namespace lepski::inline automatic
