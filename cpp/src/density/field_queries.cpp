#include "density/field_queries.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "density/axis.hpp"
#include "density/evaluator.hpp"
#include "density/pieces.hpp"

namespace lepski {
namespace {

// The floor's standard deviation over the field's.
constexpr double floor_width = 3.0;

double patch_mass(const Patch& patch, const Field& field) {
  return patch.lattice.cell_volume() * contracted(patch, index_integrals(patch, field, 0));
}

void add_patch(MomentSum& sum, const Patch& patch, const Field& field) {
  const Lattice& lattice = patch.lattice;
  const std::size_t dimension = lattice.dimension;
  const std::array tables{index_integrals(patch, field, 0), index_integrals(patch, field, 1),
                          index_integrals(patch, field, 2)};
  const auto integral = [&](std::size_t first, std::size_t second) {
    AxisFactors factors;
    for (std::size_t j = 0; j < dimension; ++j) {
      factors[j] = tables[std::size_t{j == first} + std::size_t{j == second}][j];
    }
    return contracted(patch, factors);
  };
  const double total = integral(dimension, dimension);
  if (total == 0.0) return;
  Coordinates mean{};
  Coordinates index = middle_index(lattice);
  for (std::size_t j = 0; j < dimension; ++j) {
    mean[j] = integral(j, dimension) / total;
    index[j] += mean[j];
  }
  Matrix covariance(dimension);
  for (std::size_t a = 0; a < dimension; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const double entry = (integral(a, b) / total - mean[a] * mean[b]) * (a == b ? 0.5 : 1.0);
      for (std::size_t j = 0; j < dimension; ++j) {
        for (std::size_t k = 0; k < dimension; ++k) {
          covariance(j, k) += entry * (lattice.steps[a][j] * lattice.steps[b][k] +
                                       lattice.steps[b][j] * lattice.steps[a][k]);
        }
      }
    }
  }
  sum.add(total * lattice.cell_volume(), lattice.position(index), covariance, 1.0);
}

void add_blobs(MomentSum& sum, const Blobs& blobs, const Field& field) {
  const std::size_t dimension = field.dimension;
  const Matrix shape = blob_shape(blobs);
  std::vector<double> mean(dimension);
  Matrix cut(dimension);
  for (std::size_t blob = 0; blob < blobs.weights.size(); ++blob) {
    double weight = blobs.weights[blob];
    if (!is_bounded(field)) {
      sum.add(weight, std::span(blobs.centres).subspan(blob * dimension), shape,
              blobs.scales[blob] * blobs.scales[blob]);
      continue;
    }
    for (std::size_t j = 0; j < dimension && weight > 0.0; ++j) {
      const NormalAxis normal = NormalAxis::of(blobs, blob, j, field.bounds[j]);
      const double about = std::clamp(normal.centre, normal.bounds.lower, normal.bounds.upper);
      const double share = normal.moment(0, about);
      weight *= share;
      if (share == 0.0) break;
      mean[j] = about + normal.moment(1, about) / share;
      cut(j, j) = normal.moment(2, mean[j]) / share;
    }
    sum.add(weight, mean, cut, 1.0);
  }
}

}  // namespace

Coordinates middle_index(const Lattice& lattice) {
  Coordinates middle{};
  for (std::size_t j = 0; j < lattice.dimension; ++j) {
    middle[j] = 0.5 * static_cast<double>(lattice.shape[j] - 1);
  }
  return middle;
}

AxisFactors index_integrals(const Patch& patch, const Field& field, int power) {
  const Coordinates middle = middle_index(patch.lattice);
  const bool aligned = patch.lattice.aligned();
  AxisFactors factors;
  for (std::size_t j = 0; j < patch.lattice.dimension; ++j) {
    SplineAxis axis(patch, j, bounds_on(field, j));
    const auto [lower, upper] = std::minmax({(axis.limits.lower - axis.origin) / axis.step,
                                             (axis.limits.upper - axis.origin) / axis.step});
    axis.limits = aligned ? Bounds{lower, upper, axis.limits.periodic} : Bounds{};
    axis.origin = 0.0;
    axis.step = 1.0;
    factors[j] = axis.integrals({}, power, middle[j]);
  }
  return factors;
}

bool is_bounded(const Field& field) {
  return std::ranges::any_of(field.bounds, [](const Bounds& bounds) {
    return std::isfinite(bounds.lower) || std::isfinite(bounds.upper);
  });
}

Matrix blob_shape(const Blobs& blobs) {
  const Matrix& factor = blobs.factor;
  Matrix shape(factor.size);
  for (std::size_t j = 0; j < factor.size; ++j) {
    for (std::size_t k = 0; k < factor.size; ++k) {
      for (std::size_t i = 0; i <= std::min(j, k); ++i) shape(j, k) += factor(j, i) * factor(k, i);
    }
  }
  return shape;
}

double blob_mass(const Blobs& blobs, std::size_t blob, const Field& field) {
  double weight = blobs.weights[blob];
  for (std::size_t j = 0; j < field.bounds.size(); ++j) {
    weight *= NormalAxis::of(blobs, blob, j, field.bounds[j]).mass();
  }
  return weight;
}

void MomentSum::add(double weight, std::span<const double> mean, const Matrix& shape,
                    double factor) {
  if (weight == 0.0) return;
  const double before = total_;
  total_ += weight;
  const double share = weight / total_;
  std::vector<double>& centre = sum_.mean;
  for (std::size_t j = 0; j < centre.size(); ++j) {
    for (std::size_t k = 0; k < centre.size(); ++k) {
      sum_.covariance(j, k) += weight * factor * shape(j, k) +
                               before * share * ((mean[j] - centre[j]) * (mean[k] - centre[k]));
    }
  }
  for (std::size_t j = 0; j < centre.size(); ++j) centre[j] += share * (mean[j] - centre[j]);
}

void MomentSum::add(const Field& field) {
  for (const Patch& patch : field.patches) add_patch(*this, patch, field);
  for (const Blobs& blobs : field.blobs) add_blobs(*this, blobs, field);
}

Moments MomentSum::moments() const {
  Moments result = sum_;
  for (double& entry : result.covariance.values) entry /= total_;
  return result;
}

std::vector<double> values(const Field& field, std::span<const double> points) {
  return Evaluator(field).values(points);
}

double mass(const Field& field) {
  double total = 0.0;
  for (const Patch& patch : field.patches) total += patch_mass(patch, field);
  for (const Blobs& blobs : field.blobs) {
    for (std::size_t blob = 0; blob < blobs.weights.size(); ++blob)
      total += blob_mass(blobs, blob, field);
  }
  return total;
}

Moments moments(const Field& field) {
  MomentSum sum(field.dimension);
  sum.add(field);
  return sum.moments();
}

void scale(Field& field, double factor) {
  for (Patch& patch : field.patches) {
    for (double& coefficient : patch.coefficients) coefficient *= factor;
  }
  for (Blobs& blobs : field.blobs) {
    for (double& weight : blobs.weights) weight *= factor;
  }
}

void normalise(Field& field, double target) {
  const double total = mass(field);
  if (!(total > 0.0 && std::isfinite(total))) {
    throw std::invalid_argument(
        "the estimate has no positive mass, so it gives no density; check the bounds and the "
        "bandwidth, or use the default rule");
  }
  scale(field, target / total);
}

void add_floor(Field& field, double share) {
  const double total = mass(field);
  const Moments spread = moments(field);
  Blobs floor{Matrix(field.dimension), spread.mean, {1.0}, {floor_width}, true};
  for (std::size_t j = 0; j < field.dimension; ++j)
    floor.factor(j, j) = std::sqrt(spread.covariance(j, j));
  floor.weights[0] = share * total / blob_mass(floor, 0, field);
  scale(field, 1.0 - share);
  field.blobs.push_back(std::move(floor));
}

}  // namespace lepski
