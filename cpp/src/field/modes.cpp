// Nodes and kernel centres are first sorted into hills, each pointing to its highest neighbour. The
// top of each hill then climbs the function itself, and tops that no dip separates are merged.
#include "field/modes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"
#include "field/pieces.hpp"
#include "field/tabulate.hpp"

namespace lepski::inline field {
namespace {

// A dip of less than this share of the height is rounding, or the ripple of resampling.
constexpr double least_dip = 1e-6;
constexpr std::size_t max_seed_kernels = 4096;
constexpr std::size_t max_hills = 4096;

// A kernel follows the highest of its neighbours within this many standard deviations, times the
// root of the dimension. Two equal normal densities need 2 to make two modes.
constexpr double neighbour_distance = 1.0;

/// Each entry names a higher neighbour, or itself. Moves every mass to the top of its hill.
void pour_uphill(std::vector<std::size_t> higher, std::vector<double>& masses) {
  for (std::size_t i = 0; i < higher.size(); ++i) {
    std::size_t top = i;
    while (higher[top] != top) top = higher[top] = higher[higher[top]];
    if (top != i) masses[top] += std::exchange(masses[i], 0.0);
  }
}

/// Ties go to the later index, so that a plateau has one top.
bool is_higher(std::span<const double> heights, std::size_t a, std::size_t b) {
  return heights[a] > heights[b] || (heights[a] == heights[b] && a > b);
}

std::size_t highest_neighbour(const Lattice& lattice, std::span<const double> heights,
                              std::size_t node) {
  const Shape at = node_index(lattice, node);
  const Shape& shape = lattice.shape;
  const auto first = [&](std::size_t j) { return at[j] == 0 ? 0 : at[j] - 1; };
  const auto end = [&](std::size_t j) { return std::min(at[j] + 2, shape[j]); };
  std::size_t best = node;
  for (std::size_t a = first(0); a < end(0); ++a) {
    for (std::size_t b = first(1); b < end(1); ++b) {
      for (std::size_t c = first(2); c < end(2); ++c) {
        const std::size_t other = (a * shape[1] + b) * shape[2] + c;
        if (is_higher(heights, other, best)) best = other;
      }
    }
  }
  return best;
}

void move_inside(std::span<double> points, std::size_t dimension, std::size_t axis,
                 const Bounds& bounds) {
  for (std::size_t k = axis; k < points.size() && !bounds.periodic; k += dimension) {
    points[k] = std::min(std::max(points[k], bounds.lower), bounds.upper);
  }
}

/// The positions of these nodes, moved inside the patch's limits.
std::vector<double> points_of(const Patch& patch, const Field& field,
                              std::span<const std::size_t> nodes) {
  std::vector<double> points;
  for (const std::size_t node : nodes) {
    const Coordinates point = node_position(patch.lattice, node);
    points.insert(points.end(), point.begin(),
                  point.begin() + static_cast<std::ptrdiff_t>(field.dimension));
  }
  for (std::size_t j = 0; j < field.dimension; ++j) {
    move_inside(points, field.dimension, j, intersection(patch.limits[j], bounds_on(field, j)));
  }
  return points;
}

/// Passes over the lightest nodes, which hold less than `spare` between them.
void add_hills(std::vector<Hill>& hills, const Patch& patch, const Field& field,
               const Heights& function, double spare) {
  const Lattice& lattice = patch.lattice;
  const std::size_t dimension = field.dimension;
  std::vector<double> masses = node_masses(patch, field);
  std::vector<std::size_t> heavy;
  for (std::size_t node = 0; node < masses.size(); ++node) {
    if (masses[node] * static_cast<double>(masses.size()) > spare) heavy.push_back(node);
  }
  const std::vector<double> found = function(points_of(patch, field, heavy));
  std::vector<double> heights(masses.size());
  for (std::size_t k = 0; k < heavy.size(); ++k) heights[heavy[k]] = found[k];
  std::vector<std::size_t> higher(heights.size());
  for (std::size_t node = 0; node < higher.size(); ++node) {
    higher[node] = heights[node] > 0.0 ? highest_neighbour(lattice, heights, node) : node;
  }
  pour_uphill(std::move(higher), masses);
  Matrix frame(dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k < dimension; ++k) frame(k, j) = lattice.steps[j][k];
  }
  for (std::size_t node = 0; node < masses.size(); ++node) {
    if (!(masses[node] > 1e-12 && heights[node] > 0.0)) continue;
    hills.push_back({points_of(patch, field, {&node, 1}), heights[node], masses[node], frame});
  }
}

void add_hills(std::vector<Hill>& hills, const NormalKernels& kernels, const Field& field,
               const Heights& function) {
  const std::size_t dimension = field.dimension;
  const std::size_t stride = 1 + kernels.weights.size() / max_seed_kernels;
  std::vector<double> points;
  std::vector<double> masses;
  for (std::size_t kernel = 0; kernel < kernels.weights.size(); kernel += stride) {
    const auto centre = std::span(kernels.centres).subspan(kernel * dimension, dimension);
    points.insert(points.end(), centre.begin(), centre.end());
    masses.push_back(static_cast<double>(stride) * kernel_mass(kernels, kernel, field));
  }
  for (std::size_t j = 0; j < dimension; ++j)
    move_inside(points, dimension, j, bounds_on(field, j));
  const std::vector<double> heights = function(points);
  std::vector<double> round = points;
  for (std::size_t i = 0; i < masses.size(); ++i)
    solve_lower(kernels.factor, std::span(round).subspan(i * dimension, dimension));
  std::vector<std::size_t> higher(masses.size());
  parallel_for(higher.size(), 64, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t i = begin; i < end; ++i) {
      higher[i] = i;
      for (std::size_t other = 0; other < higher.size(); ++other) {
        if (!is_higher(heights, other, higher[i])) continue;
        const double near = neighbour_distance *
                            std::min(kernels.scales[i * stride], kernels.scales[other * stride]);
        double square = 0.0;
        for (std::size_t j = 0; j < dimension; ++j) {
          const double gap = round[i * dimension + j] - round[other * dimension + j];
          square += gap * gap;
        }
        if (square < near * near * static_cast<double>(dimension)) higher[i] = other;
      }
    }
  });
  pour_uphill(std::move(higher), masses);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    if (!(masses[i] > 0.0 && heights[i] > 0.0)) continue;
    const auto top = std::span(points).subspan(i * dimension, dimension);
    Hill& hill =
        hills.emplace_back(Hill{{top.begin(), top.end()}, heights[i], masses[i], kernels.factor});
    for (double& entry : hill.frame.values) entry *= 0.5 * kernels.scales[i * stride];
  }
}

/// From `hill` to `other`, the short way round on periodic axes.
double gap_between(const Hill& hill, const Hill& other, const Field& field, std::size_t axis) {
  const Bounds bounds = bounds_on(field, axis);
  const double gap = other.top[axis] - hill.top[axis];
  return bounds.periodic ? std::remainder(gap, bounds.upper - bounds.lower) : gap;
}

std::size_t nearest_higher(std::span<const Hill> hills, std::size_t index, const Field& field) {
  const Hill& hill = hills[index];
  std::vector<double> distances(index);
  for (std::size_t j = 0; j < field.dimension; ++j) {
    const double unit = row_norm(hill.frame, j);
    for (std::size_t k = 0; k < index; ++k) {
      distances[k] += std::abs(gap_between(hill, hills[k], field, j)) / unit;
    }
  }
  return static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin());
}

/// `hills` descend in height. Each joins the nearest higher one, if the path to it does not dip.
void join_hills(std::vector<Hill>& hills, const Field& field, const Heights& function) {
  constexpr std::size_t stops = 31;
  std::vector<std::size_t> nearest(hills.size());
  std::vector<double> points;
  for (std::size_t k = 1; k < hills.size(); ++k) {
    check_interrupt();
    nearest[k] = nearest_higher(hills, k, field);
    for (std::size_t stop = 1; stop <= stops; ++stop) {
      // Closer together near the lower top, where a shallow dip would be.
      const double share = std::pow(static_cast<double>(stop) / (stops + 1), 2);
      for (std::size_t j = 0; j < field.dimension; ++j) {
        points.push_back(hills[k].top[j] +
                         share * gap_between(hills[k], hills[nearest[k]], field, j));
      }
    }
  }
  const std::vector<double> heights = function(points);
  for (std::size_t k = hills.size(); k-- > 1;) {
    const double lowest = std::ranges::min(std::span(heights).subspan((k - 1) * stops, stops));
    if (lowest < hills[k].height * (1.0 - least_dip)) continue;
    hills[nearest[k]].mass += hills[k].mass;
    hills.erase(hills.begin() + static_cast<std::ptrdiff_t>(k));
  }
}

}  // namespace

std::vector<double> find_modes(const Field& field, const Heights& heights, double min_share) {
  std::vector<Hill> hills;
  for (const Patch& patch : field.patches) add_hills(hills, patch, field, heights, 0.1 * min_share);
  for (const NormalKernels& kernels : field.kernels) {
    if (!kernels.floor) add_hills(hills, kernels, field, heights);
  }
  // A conditional far from the data may be all floor.
  for (const NormalKernels& kernels : field.kernels) {
    if (hills.empty()) add_hills(hills, kernels, field, heights);
  }
  std::ranges::stable_sort(hills, std::greater{}, &Hill::mass);
  const double least_mass = hills.empty() ? 0.0 : std::min(min_share, hills.front().mass) / 2;
  std::erase_if(hills, [&](const Hill& hill) { return hill.mass < least_mass; });
  hills.resize(std::min(hills.size(), max_hills));
  climb(hills, heights);
  std::ranges::stable_sort(hills, std::greater{}, &Hill::height);
  join_hills(hills, field, heights);
  std::vector<double> modes;
  for (const Hill& peak : hills) {
    if (peak.mass < min_share && !modes.empty()) continue;
    for (std::size_t j = 0; j < field.dimension; ++j)
      modes.push_back(wrapped(peak.top[j], bounds_on(field, j)));
  }
  return modes;
}

}  // namespace lepski::inline field
