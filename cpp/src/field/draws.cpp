#include "field/draws.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "base/bounds.hpp"
#include "base/random.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/pieces.hpp"

namespace lepski::inline field {
namespace {

constexpr std::size_t block = 8192;
constexpr int max_rejections = 256;

/// The cubic B-spline is the law of a sum of four uniform variables.
double spline_draw(Random& random) {
  return random.uniform() + random.uniform() + random.uniform() + random.uniform() - 2.0;
}

/// Redraws a coordinate of a node's B-spline that fell outside the limits.
double redrawn(double centre, double step, const Bounds& limits, Random& random) {
  for (int attempt = 0; attempt < max_rejections; ++attempt) {
    const double x = centre + step * spline_draw(random);
    if (x >= limits.lower && x <= limits.upper) return x;
  }
  // Only a sliver of the B-spline is inside.
  const Bounds sliver =
      intersection(limits, {centre - 2 * std::abs(step), centre + 2 * std::abs(step)});
  return std::lerp(sliver.lower, sliver.upper, random.uniform());
}

void draw_from_node(const Field& field, const Patch& patch, std::size_t node, Random& random,
                    std::span<double> point) {
  const Lattice& lattice = patch.lattice;
  const Coordinates centre = node_position(lattice, node);
  Coordinates drawn = centre;
  for (std::size_t j = 0; j < point.size(); ++j) {
    const double offset = spline_draw(random);
    for (std::size_t k = 0; k < max_lattice_dimension; ++k)
      drawn[k] += offset * lattice.steps[j][k];
  }
  for (std::size_t j = 0; j < point.size(); ++j) {
    const Bounds limits = intersection(patch.limits[j], bounds_on(field, j));
    point[j] = drawn[j];
    if (point[j] >= limits.lower && point[j] <= limits.upper) continue;
    if (limits.periodic) {
      point[j] = wrapped(point[j], limits);
    } else if (lattice.aligned()) {
      point[j] = redrawn(centre[j], lattice.steps[j][j], limits, random);
    } else {
      point[j] = std::min(std::max(point[j], limits.lower), limits.upper);
    }
  }
}

void draw_from_kernel(const Field& field, const NormalKernels& kernels, std::size_t kernel,
                      Random& random, std::span<double> point) {
  for (double& z : point) z = random.normal();
  for (std::size_t j = point.size(); j-- > 0;) {
    double offset = 0.0;
    for (std::size_t k = 0; k <= j; ++k) offset += kernels.factor(j, k) * point[k];
    const Bounds bounds = bounds_on(field, j);
    point[j] = wrapped(kernels.centres[kernel * point.size() + j] + kernels.scales[kernel] * offset,
                       bounds);
    if (point[j] >= bounds.lower && point[j] <= bounds.upper) continue;
    const NormalAxis normal = NormalAxis::of(kernels, kernel, j, bounds);
    const double z =
        normal_quantile(random.uniform(), (bounds.lower - normal.centre) / normal.deviation,
                        (bounds.upper - normal.centre) / normal.deviation);
    point[j] = std::clamp(normal.centre + normal.deviation * z, bounds.lower, bounds.upper);
  }
}

/// A normal draw over the root of an independent chi-squared one.
void draw_from_student(const StudentMixture& mixture, std::size_t component, Random& random,
                       std::span<double> point) {
  const double half = 0.5 * mixture.degrees;
  const double spread = std::sqrt(half / random.gamma(half));
  for (double& z : point) z = spread * random.normal();
  for (std::size_t j = point.size(); j-- > 0;) {
    const std::size_t entry = component * point.size() + j;
    const double* row = &mixture.factors[entry * point.size()];
    point[j] = mixture.centres[entry] + std::inner_product(row, row + j + 1, point.begin(), 0.0);
  }
}

}  // namespace

Sampler::Sampler(const Field& field, std::span<const Atom> atoms) : field_(&field), atoms_(atoms) {
  std::vector<double> shares;
  double total = 0.0;
  std::uint32_t piece = 0;
  const auto add = [&](std::size_t index, double mass) {
    if (!(mass > 0.0)) return;
    components_.push_back({piece, static_cast<std::uint32_t>(index)});
    shares.push_back(total += mass);
  };
  for (const Patch& patch : field.patches) {
    const std::vector<double> masses = node_masses(patch, field);
    for (std::size_t node = 0; node < masses.size(); ++node) add(node, masses[node]);
    ++piece;
  }
  for (const NormalKernels& kernels : field.kernels) {
    for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel)
      add(kernel, kernel_mass(kernels, kernel, field));
    ++piece;
  }
  for (const StudentMixture& mixture : field.mixtures) {
    for (std::size_t c = 0; c < mixture.weights.size(); ++c) add(c, mixture.weights[c]);
    ++piece;
  }
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) add(atom, atoms[atom].share);
  if (!(total > 0.0 && std::isfinite(total)))
    throw std::invalid_argument("the density has no mass to draw from");
  for (double& share : shares) share /= total;
  shares_ = GuideTable(std::move(shares));
}

std::vector<double> Sampler::draw(std::size_t count, std::uint64_t seed) const {
  const Field& field = *field_;
  std::vector<double> points(count * field.dimension);
  const std::size_t first_mixture = field.patches.size() + field.kernels.size();
  parallel_for(count, block, [&](std::size_t begin, std::size_t end, int) {
    Random random(seed, begin);
    for (std::size_t i = begin; i < end; ++i) {
      const auto point = std::span(points).subspan(i * field.dimension, field.dimension);
      const auto [piece, index] = components_[shares_.find(random.uniform())];
      if (piece < field.patches.size()) {
        draw_from_node(field, field.patches[piece], index, random, point);
      } else if (piece < first_mixture) {
        draw_from_kernel(field, field.kernels[piece - field.patches.size()], index, random, point);
      } else if (piece < first_mixture + field.mixtures.size()) {
        draw_from_student(field.mixtures[piece - first_mixture], index, random, point);
        for (std::size_t j = 0; j < field.bounds.size(); ++j)
          point[j] = wrapped(point[j], field.bounds[j]);
      } else {
        std::ranges::copy(atoms_[index].point, point.begin());
      }
    }
  });
  return points;
}

}  // namespace lepski::inline field
