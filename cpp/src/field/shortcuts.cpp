#include "field/shortcuts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "field/evaluator.hpp"
#include "field/normal_axis.hpp"
#include "field/pieces.hpp"
#include "field/tabulate.hpp"
#include "grid/interpolation.hpp"

namespace lepski::inline field {
namespace {

constexpr double tolerance = 1e-5;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t least_patches = 3;

// A patch with less of the mass than this is not worth a shortcut.
constexpr double least_share = 0.03;

// A piece finer than this, in cells, could hide between the points that are checked.
constexpr double finest_seen = 0.25;

std::vector<double> values_on(const Evaluator& field, const Lattice& lattice) {
  if (!lattice.aligned()) return field.values(node_points(lattice, 0, lattice.size()));
  std::vector<std::vector<double>> axes(lattice.dimension);
  for (std::size_t j = 0; j < axes.size(); ++j) {
    for (std::size_t k = 0; k < lattice.shape[j]; ++k)
      axes[j].push_back(lattice.origin[j] + static_cast<double>(k) * lattice.steps[j][j]);
  }
  return field.grid(axes);
}

/// Voids the nodes that reach the box centre +- extent, given in indices.
void void_box(Patch& patch, const Coordinates& centre, const Coordinates& extent) {
  const Shape& shape = patch.lattice.shape;
  Shape first{};
  Shape end{1, 1, 1};
  for (std::size_t j = 0; j < patch.lattice.dimension; ++j) {
    const auto index = [&](double x) {
      return static_cast<std::size_t>(x > 0.0 ? std::min(x, static_cast<double>(shape[j])) : 0.0);
    };
    first[j] = index(centre[j] - extent[j]);
    end[j] = index(centre[j] + extent[j] + 1.0);
  }
  for (std::size_t a = first[0]; a < end[0]; ++a) {
    for (std::size_t b = first[1]; b < end[1]; ++b) {
      for (std::size_t c = first[2]; c < end[2]; ++c)
        patch.coefficients[(a * shape[1] + b) * shape[2] + c] = not_a_number;
    }
  }
}

/// Voids the nodes around a piece that spans `counts` of its `steps` to each side of `centre`, if
/// any of those steps is too fine to be seen.
void void_if_fine(Patch& patch, std::span<const double> centre, const Basis& steps,
                  const Coordinates& counts) {
  const Basis duals = patch.lattice.duals();
  Coordinates extent{};
  bool fine = false;
  for (std::size_t k = 0; k < patch.lattice.dimension; ++k) {
    double longest = 0.0;
    for (std::size_t j = 0; j < patch.lattice.dimension; ++j) {
      const double cells =
          std::abs(std::inner_product(duals[j].begin(), duals[j].end(), steps[k].begin(), 0.0));
      extent[j] += counts[k] * cells;
      longest = std::max(longest, cells);
    }
    fine = fine || longest < finest_seen;
  }
  if (fine) void_box(patch, patch.lattice.index_of(centre), extent);
}

void void_fine_pieces(Patch& shortcut, const Field& field) {
  for (const Patch& patch : field.patches) {
    Coordinates counts = middle_index(patch.lattice);
    const Coordinates centre = patch.lattice.position(counts);
    for (double& count : counts) count += 2.0;
    void_if_fine(shortcut, centre, patch.lattice.steps, counts);
  }
  for (const NormalKernels& kernels : field.kernels) {
    for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel) {
      Basis steps{};
      for (std::size_t j = 0; j < field.dimension; ++j) {
        for (std::size_t k = 0; k <= j; ++k)
          steps[k][j] = kernels.scales[kernel] * kernels.factor(j, k);
      }
      void_if_fine(shortcut, std::span(kernels.centres).subspan(kernel * field.dimension), steps,
                   {normal_reach, normal_reach, normal_reach});
    }
  }
}

/// Interpolates the field at the nodes, and checks the result at the centres of the cells.
Patch shortcut_on(const Lattice& lattice, const Field& field, const Evaluator& exact) {
  Field made{field.dimension, {interpolating_patch(lattice, values_on(exact, lattice))}, {}, {}};
  Lattice centres = lattice;
  centres.origin = lattice.position({0.5, 0.5, 0.5});
  const std::vector<double> wanted = values_on(exact, centres);
  const std::vector<double> found = values_on(Evaluator(made), centres);
  Patch& shortcut = made.patches.front();
  for (std::size_t node = 0; node < wanted.size(); ++node) {
    if (!(std::abs(found[node] - wanted[node]) < tolerance * wanted[node]))
      shortcut.coefficients[node] = not_a_number;
  }
  const Coordinates middle = middle_index(lattice);
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    for (const double rim : {0.0, 2.0 * middle[j]}) {
      Coordinates centre = middle;
      Coordinates extent = middle;
      centre[j] = rim;
      extent[j] = 0.0;
      void_box(shortcut, centre, extent);
    }
  }
  void_fine_pieces(shortcut, field);
  return std::move(shortcut);
}

}  // namespace

bool wants_shortcuts(const Field& field) {
  return field.dimension > 1 && field.patches.size() >= least_patches && field.mixtures.empty() &&
         std::ranges::none_of(field.bounds, &Bounds::periodic);
}

std::vector<Patch> shortcuts_for(const Field& field) {
  std::vector<std::pair<double, const Lattice*>> heaviest;
  for (const Patch& patch : field.patches) {
    const double mass = patch.lattice.cell_volume() *
                        std::reduce(patch.coefficients.begin(), patch.coefficients.end());
    if (mass >= least_share) heaviest.emplace_back(mass, &patch.lattice);
  }
  std::ranges::stable_sort(heaviest, std::greater{}, [](const auto& entry) { return entry.first; });
  // In three dimensions the later ones pass too few checks to repay their making.
  heaviest.resize(std::min<std::size_t>(heaviest.size(), field.dimension == 2 ? 3 : 1));
  const Evaluator exact(field);
  std::vector<Patch> shortcuts;
  shortcuts.reserve(heaviest.size());
  for (const auto& [mass, lattice] : heaviest)
    shortcuts.push_back(shortcut_on(*lattice, field, exact));
  return shortcuts;
}

}  // namespace lepski::inline field
