// Nodes and kernel centres are first sorted into hills, each pointing to its highest neighbour. The
// top of each hill then climbs the function itself, and tops that no dip separates are merged.
#include "field/modes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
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

constexpr std::size_t max_seed_kernels = 4096;

// Up to this many kernels or components each get a lattice of seeds, where finer seeds are wanted.
// It reaches 4.5 deviations each way.
constexpr std::size_t max_tabulated_components = 64;
constexpr std::size_t component_nodes = 19;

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
                              std::span<const double> cells, std::size_t node) {
  const Shape at = node_index(lattice, node);
  const Shape& shape = lattice.shape;
  const auto first = [&](std::size_t j) { return at[j] == 0 ? 0 : at[j] - 1; };
  const auto end = [&](std::size_t j) { return std::min(at[j] + 2, shape[j]); };
  std::size_t best = node;
  for (std::size_t a = first(0); a < end(0); ++a) {
    for (std::size_t b = first(1); b < end(1); ++b) {
      for (std::size_t c = first(2); c < end(2); ++c) {
        const std::size_t other = (a * shape[1] + b) * shape[2] + c;
        if (is_higher(heights, other, best) && (cells.empty() || cells[other] == cells[node]))
          best = other;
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

/// The positions of these nodes of a lattice, moved inside the patch's limits.
std::vector<double> points_of(const Lattice& lattice, const Patch& patch, const Field& field,
                              std::span<const std::size_t> nodes) {
  std::vector<double> points;
  for (const std::size_t node : nodes) {
    const Coordinates point = node_position(lattice, node);
    points.insert(points.end(), point.begin(),
                  point.begin() + static_cast<std::ptrdiff_t>(field.dimension));
  }
  for (std::size_t j = 0; j < field.dimension; ++j) {
    // Exactly where one patch ends and the next begins, both count, which would pass for a peak.
    const Bounds bounds = bounds_on(field, j);
    const double margin = 1e-9 * std::abs(lattice.steps[j][j]);
    Bounds limits = patch.limits[j];
    if (limits.lower > bounds.lower) limits.lower += margin;
    if (limits.upper < bounds.upper) limits.upper -= margin;
    move_inside(points, field.dimension, j, intersection(limits, bounds));
  }
  return points;
}

/// Splits each cell into equal parts, which share its mass, as long as there are at most `most`.
void refine(Lattice& lattice, std::vector<double>& masses, double most) {
  const auto dimension = static_cast<double>(lattice.dimension);
  const double parts =
      std::floor(std::pow(most / static_cast<double>(masses.size()), 1.0 / dimension));
  if (!(parts > 1.0)) return;
  const auto ratio = static_cast<std::size_t>(parts);
  const Shape coarse = lattice.shape;
  Coordinates first{};
  std::fill_n(first.begin(), lattice.dimension, 0.5 / parts - 0.5);
  lattice.origin = lattice.position(first);
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    lattice.shape[j] *= ratio;
    for (double& entry : lattice.steps[j]) entry /= parts;
  }
  const double share = std::pow(parts, -dimension);
  std::vector<double> split;
  for (std::size_t a = 0; a < lattice.shape[0]; ++a) {
    for (std::size_t b = 0; b < lattice.shape[1]; ++b) {
      const double* row = &masses[(a / ratio * coarse[1] + b / ratio) * coarse[2]];
      for (std::size_t c = 0; c < lattice.shape[2]; ++c) split.push_back(share * row[c / ratio]);
    }
  }
  masses = std::move(split);
}

/// `seeding.seeds` is for each unit of mass.
void add_hills(std::vector<Hill>& hills, const Patch& patch, const Field& field,
               const Heights& function, const Seeding& seeding) {
  Lattice lattice = patch.lattice;
  const std::size_t dimension = field.dimension;
  std::vector<double> masses = node_masses(patch, field);
  refine(lattice, masses, seeding.seeds * std::reduce(masses.begin(), masses.end()));
  std::vector<std::size_t> heavy;
  for (std::size_t node = 0; node < masses.size(); ++node) {
    if (masses[node] * static_cast<double>(masses.size()) > seeding.spare) heavy.push_back(node);
  }
  const std::vector<double> points = points_of(lattice, patch, field, heavy);
  const auto at_nodes = [&](const Heights& source) {
    const std::vector<double> found = source(points);
    std::vector<double> all(masses.size());
    for (std::size_t k = 0; k < heavy.size(); ++k) all[heavy[k]] = found[k];
    return all;
  };
  const std::vector<double> heights = at_nodes(function);
  const auto cells = seeding.cells ? at_nodes(seeding.cells) : std::vector<double>();
  std::vector<std::size_t> higher(heights.size());
  for (std::size_t node = 0; node < higher.size(); ++node) {
    higher[node] = heights[node] > 0.0 ? highest_neighbour(lattice, heights, cells, node) : node;
  }
  pour_uphill(std::move(higher), masses);
  Matrix frame(dimension);
  for (std::size_t j = 0; j < dimension; ++j) {
    for (std::size_t k = 0; k < dimension; ++k) frame(k, j) = lattice.steps[j][k];
  }
  for (std::size_t node = 0; node < masses.size(); ++node) {
    if (!(masses[node] > 1e-12 && heights[node] > 0.0)) continue;
    hills.push_back(
        {points_of(lattice, patch, field, {&node, 1}), heights[node], masses[node], frame});
  }
}

/// A bell with about this centre, Cholesky factor and mass.
Patch bell(std::span<const double> centre, std::span<const double> factor, double scale,
           double weight) {
  const std::size_t dimension = centre.size();
  Patch patch{{.dimension = dimension}, {}, {}};
  Lattice& lattice = patch.lattice;
  std::ranges::copy(centre, lattice.origin.begin());
  for (std::size_t k = 0; k < dimension; ++k) {
    lattice.shape[k] = component_nodes;
    for (std::size_t j = 0; j < dimension; ++j) {
      lattice.steps[k][j] = j < k ? 0.0 : 0.5 * scale * factor[j * dimension + k];
      lattice.origin[j] -= 0.5 * (component_nodes - 1) * lattice.steps[k][j];
    }
  }
  const Coordinates middle = middle_index(lattice);
  for (std::size_t node = 0; node < lattice.size(); ++node) {
    double value = weight / lattice.cell_volume();
    for (std::size_t k = 0; k < dimension; ++k) {
      const double z = 0.5 * (static_cast<double>(node_index(lattice, node)[k]) - middle[k]);
      value *= 0.5 * std::exp(-0.5 * z * z) / std::sqrt(2.0 * std::numbers::pi);
    }
    patch.coefficients.push_back(value);
  }
  return patch;
}

void add_hills(std::vector<Hill>& hills, const StudentMixture& mixture, const Field& field,
               const Heights& function, const Seeding& seeding) {
  const std::size_t dimension = field.dimension;
  const std::size_t count = mixture.weights.size();
  const std::vector<double> heights = function(mixture.centres);
  for (std::size_t k = 0; k < count; ++k) {
    const auto centre = std::span(mixture.centres).subspan(k * dimension, dimension);
    const auto factor =
        std::span(mixture.factors).subspan(k * dimension * dimension, dimension * dimension);
    if (seeding.seeds > 0.0 && count <= max_tabulated_components) {
      add_hills(hills, bell(centre, factor, 1.0, mixture.weights[k]), field, function, seeding);
    } else if (mixture.weights[k] > 0.0 && heights[k] > 0.0) {
      Matrix frame(dimension);
      std::ranges::transform(factor, frame.values.begin(), [](double x) { return 0.5 * x; });
      hills.push_back({{centre.begin(), centre.end()}, heights[k], mixture.weights[k], frame});
    }
  }
}

void add_hills(std::vector<Hill>& hills, const NormalKernels& kernels, const Field& field,
               const Heights& function, const Seeding& seeding) {
  const std::size_t dimension = field.dimension;
  if (seeding.seeds > 0.0 && kernels.weights.size() <= max_tabulated_components) {
    for (std::size_t k = 0; k < kernels.weights.size(); ++k) {
      const Patch patch = bell(std::span(kernels.centres).subspan(k * dimension, dimension),
                               kernels.factor.values, kernels.scales[k], kernels.weights[k]);
      add_hills(hills, patch, field, function, seeding);
    }
    return;
  }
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
  const auto cells = seeding.cells ? seeding.cells(points) : std::vector<double>(heights.size());
  std::vector<double> round = points;
  for (std::size_t i = 0; i < masses.size(); ++i)
    solve_lower(kernels.factor, std::span(round).subspan(i * dimension, dimension));
  std::vector<std::size_t> higher(masses.size());
  parallel_for(higher.size(), 64, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t i = begin; i < end; ++i) {
      higher[i] = i;
      for (std::size_t other = 0; other < higher.size(); ++other) {
        if (!is_higher(heights, other, higher[i]) || cells[other] != cells[i]) continue;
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
double gap_between(const Hill& hill, const Hill& other, std::span<const Bounds> all,
                   std::size_t axis) {
  const Bounds& bounds = all[axis];
  const double gap = other.top[axis] - hill.top[axis];
  return bounds.periodic ? std::remainder(gap, bounds.upper - bounds.lower) : gap;
}

std::size_t nearest_higher(std::span<const Hill> hills, std::size_t index,
                           std::span<const Bounds> bounds) {
  const Hill& hill = hills[index];
  std::vector<double> distances(index);
  for (std::size_t j = 0; j < bounds.size(); ++j) {
    const double unit = row_norm(hill.frame, j);
    for (std::size_t k = 0; k < index; ++k) {
      distances[k] += std::abs(gap_between(hill, hills[k], bounds, j)) / unit;
    }
  }
  return static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin());
}

}  // namespace

std::vector<Hill> rough_hills(const Field& field, const Heights& heights, const Seeding& seeding) {
  Seeding per_mass = seeding;
  if (seeding.seeds > 0.0) per_mass.seeds /= mass(field);
  std::vector<Hill> hills;
  for (const Patch& patch : field.patches) add_hills(hills, patch, field, heights, per_mass);
  for (const StudentMixture& mixture : field.mixtures)
    add_hills(hills, mixture, field, heights, per_mass);
  for (const NormalKernels& kernels : field.kernels) {
    if (!kernels.floor) add_hills(hills, kernels, field, heights, per_mass);
  }
  // A conditional far from the data may be all floor.
  for (const NormalKernels& kernels : field.kernels) {
    if (hills.empty()) add_hills(hills, kernels, field, heights, per_mass);
  }
  return hills;
}

void keep_heaviest(std::vector<Hill>& hills, double least_mass, std::size_t most) {
  std::ranges::stable_sort(hills, std::greater{}, &Hill::mass);
  if (!hills.empty()) least_mass = std::min(least_mass, hills.front().mass / 2);
  std::erase_if(hills, [&](const Hill& hill) { return hill.mass < least_mass; });
  hills.resize(std::min(hills.size(), most));
}

// Each joins the nearest higher one, if the path to it does not dip.
void join_hills(std::vector<Hill>& hills, const Heights& heights, std::span<const Bounds> bounds,
                double least_dip) {
  std::ranges::stable_sort(hills, std::greater{}, &Hill::height);
  constexpr std::size_t stops = 31;
  std::vector<std::size_t> nearest(hills.size());
  std::vector<double> points;
  for (std::size_t k = 1; k < hills.size(); ++k) {
    check_interrupt();
    nearest[k] = nearest_higher(hills, k, bounds);
    for (std::size_t stop = 1; stop <= stops; ++stop) {
      // Closer together near the lower top, where a shallow dip would be.
      const double share = std::pow(static_cast<double>(stop) / (stops + 1), 2);
      for (std::size_t j = 0; j < bounds.size(); ++j) {
        points.push_back(hills[k].top[j] +
                         share * gap_between(hills[k], hills[nearest[k]], bounds, j));
      }
    }
  }
  const std::vector<double> path = heights(points);
  for (std::size_t k = hills.size(); k-- > 1;) {
    const double lowest = std::ranges::min(std::span(path).subspan((k - 1) * stops, stops));
    if (lowest < hills[k].height * (1.0 - least_dip)) continue;
    hills[nearest[k]].mass += hills[k].mass;
    hills.erase(hills.begin() + static_cast<std::ptrdiff_t>(k));
  }
}

}  // namespace lepski::inline field
