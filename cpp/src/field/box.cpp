#include "field/box.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "base/bounds.hpp"
#include "base/linear_algebra.hpp"
#include "base/quasi_random.hpp"
#include "base/spline.hpp"
#include "base/threads.hpp"
#include "field/field_queries.hpp"
#include "field/normal_axis.hpp"
#include "field/pieces.hpp"
#include "field/spline_axis.hpp"
#include "field/student_box.hpp"
#include "field/student_images.hpp"

namespace lepski::inline field {
namespace {

// Quasi-random points for each unit of mass, on top of one for each kernel.
constexpr double points_per_mass = 16384.0;

// In standard deviations. Under 1e-4 of a B-spline's mass lies farther along any direction.
constexpr double spline_reach = 3.7;

/// Sums the mass inside a box of correlated normal densities that share one shape.
class TiltedSum {
 public:
  TiltedSum(Matrix factor, std::span<const Bounds> box, double reach)
      : factor_(std::move(factor)),
        box_(box),
        reach_(reach),
        draw_(box.size()),
        sequence_(box.size() - 1) {
    for (std::size_t j = 0; j < box.size(); ++j) deviations_.push_back(row_norm(factor_, j));
  }

  void add(double weight, std::span<const double> centre, double scale) {
    std::size_t cuts = 0;
    Bounds cut;
    for (std::size_t j = 0; j < box_.size(); ++j) {
      const double unit = scale * deviations_[j];
      const Bounds side{(box_[j].lower - centre[j]) / unit, (box_[j].upper - centre[j]) / unit};
      if (side.lower > reach_ || side.upper < -reach_) return;
      if (side.lower < -reach_ && side.upper > reach_) continue;
      ++cuts;
      cut = side;
    }
    if (cuts < 2) {
      total_ += cuts == 0 ? weight : weight * normal_mass(cut.lower, cut.upper);
      return;
    }
    check_interrupt();
    const int points = 1 + static_cast<int>(std::min(std::abs(weight), 1.0) * points_per_mass);
    for (int k = 0; k < points; ++k) total_ += weight / points * next_estimate(centre, scale);
  }

  [[nodiscard]] double total() const { return total_; }

 private:
  /// Genz's separation of variables: each axis in turn, given a draw inside the earlier ones.
  double next_estimate(std::span<const double> centre, double scale) {
    const std::vector<double>& phase = sequence_.next();
    double product = 1.0;
    for (std::size_t j = 0; j < box_.size() && product > 0.0; ++j) {
      double shift = 0.0;
      for (std::size_t k = 0; k < j; ++k) shift += factor_(j, k) * draw_[k];
      const double lower = ((box_[j].lower - centre[j]) / scale - shift) / factor_(j, j);
      const double upper = ((box_[j].upper - centre[j]) / scale - shift) / factor_(j, j);
      product *= normal_mass(lower, upper);
      // Folding the sequence makes the integrand periodic, which speeds convergence.
      if (j + 1 < box_.size())
        draw_[j] = normal_quantile(std::abs(2.0 * phase[j] - 1.0), lower, upper);
    }
    return product;
  }

  Matrix factor_;
  std::span<const Bounds> box_;
  double reach_;
  std::vector<double> deviations_, draw_;
  QuasiRandom sequence_;
  double total_ = 0.0;
};

/// Each B-spline stands as the normal density of its covariance.
double rotated_mass(const Patch& patch, std::span<const Bounds> box) {
  const Lattice& lattice = patch.lattice;
  TiltedSum sum(ordered_factor(cell_shape(lattice), {}), box, spline_reach);
  const double volume = lattice.cell_volume();
  const double scale = std::sqrt(spline_variance);
  for (std::size_t node = 0; node < lattice.size(); ++node) {
    const double weight = patch.coefficients[node] * volume;
    if (std::abs(weight) > 1e-15) sum.add(weight, node_position(lattice, node), scale);
  }
  return sum.total();
}

double kernels_mass(const NormalKernels& kernels, const Field& field, std::span<const Bounds> box) {
  if (!is_diagonal(kernels.factor)) {
    std::vector<Bounds> inside(box.begin(), box.end());
    for (std::size_t j = 0; j < field.bounds.size(); ++j) {
      inside[j] = intersection(field.bounds[j], box[j]);
      if (inside[j].lower >= inside[j].upper) return 0.0;
    }
    TiltedSum sum(kernels.factor, inside, normal_reach);
    for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel) {
      sum.add(kernels.weights[kernel], std::span(kernels.centres).subspan(kernel * box.size()),
              kernels.scales[kernel]);
    }
    return sum.total();
  }
  double total = 0.0;
  for (std::size_t kernel = 0; kernel < kernels.weights.size(); ++kernel) {
    double weight = kernels.weights[kernel];
    for (std::size_t j = 0; j < box.size() && weight != 0.0; ++j) {
      weight *= NormalAxis::of(kernels, kernel, j, bounds_on(field, j)).mass(box[j]);
    }
    total += weight;
  }
  return total;
}

/// An axis that the box leaves whole need not be wrapped.
double mixture_mass(const StudentMixture& mixture, const Field& field,
                    std::span<const Bounds> box) {
  const auto weight = [](const StudentMixture& own) {
    return std::reduce(own.weights.begin(), own.weights.end());
  };
  const double share =
      weight(mixture) / std::transform_reduce(field.mixtures.begin(), field.mixtures.end(), 1e-300,
                                              std::plus{}, weight);
  if (!has_images(field)) return student_box_mass(mixture, box, share);
  std::vector<Bounds> sides(box.begin(), box.end());
  std::vector<Bounds> periods(box.size());
  for (std::size_t j = 0; j < box.size(); ++j) {
    const Bounds& bounds = field.bounds[j];
    if (!bounds.periodic) continue;
    const bool whole = box[j].lower <= bounds.lower && box[j].upper >= bounds.upper;
    sides[j] = whole ? Bounds{} : intersection(bounds, box[j]);
    if (sides[j].lower >= sides[j].upper) return 0.0;
    if (!whole) periods[j] = bounds;
  }
  return student_box_mass(images_of(mixture, periods), sides, share);
}

}  // namespace

std::vector<Bounds> unwrapped(const Bounds& side, const Bounds& bounds) {
  if (!bounds.periodic || std::isinf(side.lower) || std::isinf(side.upper)) return {side};
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (side.upper - side.lower >= bounds.upper - bounds.lower) return {Bounds{}};
  const double lower = wrapped(side.lower, bounds);
  const double upper = wrapped(side.upper, bounds);
  if (lower <= upper) return {{lower, upper}};
  return {{lower, infinity}, {-infinity, upper}};
}

double box_mass(const Field& field, std::span<const Bounds> box) {
  if (std::ranges::any_of(box, [](const Bounds& side) { return side.lower >= side.upper; }))
    return 0.0;
  double total = 0.0;
  for (const Patch& patch : field.patches) {
    if (!patch.lattice.aligned()) {
      total += rotated_mass(patch, box);
      continue;
    }
    AxisFactors factors;
    for (std::size_t j = 0; j < box.size(); ++j)
      factors[j] = SplineAxis(patch, j, bounds_on(field, j)).integrals(box[j]);
    total += contracted(patch, factors);
  }
  for (const NormalKernels& kernels : field.kernels) total += kernels_mass(kernels, field, box);
  for (const StudentMixture& mixture : field.mixtures) total += mixture_mass(mixture, field, box);
  return total;
}

}  // namespace lepski::inline field
