#include "field/direct_field.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "base/bounds.hpp"
#include "base/median.hpp"
#include "field/field_queries.hpp"
#include "field/section.hpp"
#include "field/tabulate.hpp"
#include "grid/interpolation.hpp"
#include "sample/statistics.hpp"

namespace lepski::inline field {
namespace {

// Each node costs a sum over the rows. By dimension.
constexpr std::array<double, max_lattice_dimension> max_nodes_along{4096, 128, 32};

// How far past the rows the lattice may go, in standard deviations of the normal stand-in.
constexpr std::array<double, max_lattice_dimension> max_reach{64, 24, 5};

// Nodes to one standard deviation of the kernel's normal stand-in: wanted, and needed.
constexpr double wanted_resolution = 4.0;
constexpr double least_resolution = 1.0;

/// The standard deviation of a normal density as high as the kernel at bandwidth 1.
double normal_width(const Kernel& kernel) {
  return std::numbers::inv_sqrtpi / (std::numbers::sqrt2 * kernel.value(0.0));
}

/// A pointwise rule costs a sum for every candidate. With the printed majorants it mostly makes one
/// choice everywhere, so if a scatter of the nodes all choose `bandwidth`, that serves the rest.
std::vector<double> values_on(const Lattice& lattice, DirectSum sum,
                              const std::vector<double>& bandwidth) {
  constexpr std::size_t tried = 200;
  const std::vector<double> points = node_points(lattice, 0, lattice.size());
  if (sum.local.candidates.empty() || lattice.size() < 4 * tried) return sum.values(points);
  std::vector<double> some;
  std::vector<double> expected;
  for (std::size_t k = 0; k < tried; ++k) {
    const double place = std::fmod(static_cast<double>(k) * std::numbers::phi, 1.0);
    const auto node = static_cast<std::size_t>(place * static_cast<double>(lattice.size()));
    for (std::size_t j = 0; j < lattice.dimension; ++j) {
      some.push_back(points[node * lattice.dimension + j]);
      expected.push_back(bandwidth[j]);
    }
  }
  if (sum.bandwidths_at(some) == expected) {
    sum.local = {};
    sum.bandwidth = bandwidth;
  }
  return sum.values(points);
}

/// Covers the rows and the kernel's reach, or as much about `centre` as it can resolve.
Patch tabulated(const Field& field, const DirectSum& sum, const WeightedPoints& data,
                const std::vector<double>& centre, const std::vector<double>& bandwidth) {
  Lattice lattice{.dimension = field.dimension};
  const double nodes = max_nodes_along[field.dimension - 1];
  const double unit = normal_width(sum.kernel);
  const double reach = std::min(sum.kernel.reach(1e-7), max_reach[field.dimension - 1] * unit);
  for (std::size_t j = 0; j < field.dimension; ++j) {
    const double deviation = unit * bandwidth[j];
    const double most = (nodes - 1.0) * deviation / least_resolution;
    const Bounds bounds = bounds_on(field, j);
    Bounds range = intersection(
        bounds, {data.lower[j] - reach * bandwidth[j], data.upper[j] + reach * bandwidth[j]});
    range.lower = std::max(range.lower, std::min(centre[j] - most / 2, range.upper - most));
    const double width = std::clamp(range.upper - range.lower, 1e-3 * deviation, most);
    const double cells =
        std::clamp(std::ceil(width * wanted_resolution / deviation), 31.0, nodes - 1.0);
    lattice.shape[j] = static_cast<std::size_t>(cells) + 1;
    lattice.steps[j][j] = width / (cells + 1.0);
    lattice.origin[j] = range.lower + lattice.steps[j][j] / 2;
  }
  return interpolating_patch(lattice, values_on(lattice, sum, bandwidth));
}

bool covers(const Field& field, const Lattice& lattice, std::span<const double> point) {
  for (std::size_t j = 0; j < point.size(); ++j) {
    const Bounds bounds = bounds_on(field, j);
    const double x = std::clamp(point[j], bounds.lower, bounds.upper);
    const double index = (x - lattice.origin[j]) / lattice.steps[j][j];
    if (index < -1.0 || index > static_cast<double>(lattice.shape[j])) return false;
  }
  return true;
}

}  // namespace

void add_direct_sum(Field& field, const DirectSum& sum) {
  if (sum.sample.groups.empty()) return;
  if (field.bounds.empty()) field.bounds = sum.bounds;
  const WeightedPoints data = pooled(with_centred_noise(sum.sample));
  const std::vector<double> centre = median_point(data.points, data.dimension);
  const std::vector<double> bandwidth = along_data_axes(sum.bandwidths_at(centre), sum.rotation);
  std::optional<Lattice> lattice;
  if (field.patches.empty() && field.dimension <= max_lattice_dimension) {
    lattice = field.patches.emplace_back(tabulated(field, sum, data, centre, bandwidth)).lattice;
  }
  NormalKernels kernels{Matrix(field.dimension), {}, {}, {}};
  for (std::size_t j = 0; j < field.dimension; ++j) kernels.factor(j, j) = bandwidth[j];
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (lattice && covers(field, *lattice, data.point(i))) continue;
    kernels.centres.insert(kernels.centres.end(), data.point(i).begin(), data.point(i).end());
    kernels.weights.push_back(data.weights[i] / sum.total_weight);
  }
  kernels.scales.assign(kernels.weights.size(), normal_width(sum.kernel));
  if (!kernels.weights.empty()) field.kernels.push_back(std::move(kernels));
}

}  // namespace lepski::inline field
